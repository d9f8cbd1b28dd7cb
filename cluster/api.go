package cluster

import (
	"context"
	"errors"
	"io"

	"github.com/zkchaos/zkchaos/history"
)

var errNotBuilt = errors.New("the cluster is not built yet")

const Self = "@self"

type Program struct {
	Command  []string
	Env      []string
	Files    map[string][]byte
	Mounts   []string
	Host     bool
	Image    string
	Terminal bool
	Control  bool
}
type Cluster struct{}
type Armed struct{ Sprung <-chan string }

func Agent(in io.Reader, out io.Writer) error   { return errNotBuilt }
func ParseCommand(line string) (Program, error) { return Program{}, errNotBuilt }
func Apache() (Program, error)                  { return Program{}, errNotBuilt }
func ServerImage(name string) Program           { return Program{} }
func PickRuntime(ctx context.Context, want string) (runtime, note string, err error) {
	return "", "", errNotBuilt
}
func Start(ctx context.Context, config Config) (*Cluster, error)            { return nil, errNotBuilt }
func Clean(ctx context.Context) (removed []string, err error)               { return nil, errNotBuilt }
func EngineVersion(ctx context.Context) (string, error)                     { return "", errNotBuilt }
func (c *Cluster) Close() error                                             { return errNotBuilt }
func (c *Cluster) Now() int64                                               { return 0 }
func (c *Cluster) Failed() <-chan error                                     { return nil }
func (c *Cluster) ConnectString(client string) string                       { return "" }
func (c *Cluster) Send(client string, line []byte) error                    { return errNotBuilt }
func (c *Cluster) LogTail(node string, lines int) string                    { return "" }
func (c *Cluster) Launch(ctx context.Context, node string) error            { return errNotBuilt }
func (c *Cluster) Kill(ctx context.Context, node string) error              { return errNotBuilt }
func (c *Cluster) Pause(ctx context.Context, node string) error             { return errNotBuilt }
func (c *Cluster) Resume(ctx context.Context, node string) error            { return errNotBuilt }
func (c *Cluster) Wipe(ctx context.Context, node string) error              { return errNotBuilt }
func (c *Cluster) SetRules(ctx context.Context, rules []history.Rule) error { return errNotBuilt }
func (c *Cluster) Traffic(ctx context.Context, node string) (Traffic, error) {
	return Traffic{}, errNotBuilt
}
func (c *Cluster) Reset(ctx context.Context, node string) (closed int, err error) {
	return 0, errNotBuilt
}
func (c *Cluster) StallOnce(ctx context.Context, client string, on bool) error { return errNotBuilt }
func (c *Cluster) Control(ctx context.Context, server, line string) (answer string, err error) {
	return "", errNotBuilt
}
func (c *Cluster) Arm(ctx context.Context, client string, trap Trap) (*Armed, error) {
	return nil, errNotBuilt
}
func (a *Armed) Deliver(ctx context.Context) error                       { return errNotBuilt }
func (a *Armed) Drop(ctx context.Context) error                          { return errNotBuilt }
func (a *Armed) Disconnect(ctx context.Context) error                    { return errNotBuilt }
func (a *Armed) Finish(ctx context.Context) error                        { return errNotBuilt }
func (c *Cluster) AwaitWrite(ctx context.Context, server string) error   { return errNotBuilt }
func (c *Cluster) CreatePaths(ctx context.Context, paths []string) error { return errNotBuilt }
func (c *Cluster) Touch(ctx context.Context, path string) (zxid int64, err error) {
	return 0, errNotBuilt
}
func (c *Cluster) ReadTree(ctx context.Context, server string) ([]history.Znode, int64, error) {
	return nil, 0, errNotBuilt
}
func (c *Cluster) EndSession(ctx context.Context, client string) (session int64, err error) {
	return 0, errNotBuilt
}
func (c *Cluster) SessionGone(ctx context.Context, client string, session int64) (bool, error) {
	return false, errNotBuilt
}
