package cluster_test

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/zkchaos/zkchaos/cluster"
	"github.com/zkchaos/zkchaos/history"
	"github.com/zkchaos/zkchaos/internal/testenv"
)

// makeImage makes an image named $1 from Debian's files, in the empty folder $2. Like
// the official one it has zkServer.sh on its PATH, an entry point and volumes.
const makeImage = `
set -eu
cd "$2"
mkdir -p apache-zookeeper/bin apache-zookeeper/lib conf data tmp
cp /usr/share/zookeeper/bin/zkServer.sh apache-zookeeper/bin/
for jar in zookeeper zookeeper-jute slf4j-api slf4j-simple metrics-core snappy-java commons-io netty-common netty-handler; do
	cp /usr/share/java/$jar.jar apache-zookeeper/lib/
done
java=$(readlink -f "$(command -v java)")
jre=${java%/bin/java}
echo "JAVA=$java CLASSPATH='/apache-zookeeper/lib/*' ZOOCFGDIR=/conf ZOO_LOG_DIR=/logs JVMFLAGS=-XX:TieredStopAtLevel=1" > apache-zookeeper/bin/zkEnv.sh
tools="/usr/bin/env /bin/sh /bin/bash /bin/grep /bin/sed /bin/mkdir /usr/bin/dirname $java"
libraries=$(ldd $tools $jre/lib/server/libjvm.so | grep -o '[[:space:]]/[^ ]*' | sort -u)
tar --create --dereference --hard-dereference --ignore-failed-read --exclude=src.zip --exclude=ct.sym --exclude='*.jsa' --warning=none \
	. $tools $libraries $jre/lib $jre/conf 2>/dev/null |
	docker import --change 'ENV PATH=/usr/bin:/bin:/apache-zookeeper/bin' --change 'VOLUME /data' --change 'USER 1000' \
		--change 'ENTRYPOINT ["/docker-entrypoint.sh"]' --change 'CMD ["zkServer.sh", "start-foreground"]' - "$1"
`

func TestServerImage(t *testing.T) {
	testenv.Need(t, testenv.Docker, testenv.Apache)
	name := fmt.Sprint("zookeeper-from-debian:", os.Getpid())
	c := config(cluster.Docker, 1)
	c.Server = cluster.ServerImage(name)
	_, err := cluster.Start(t.Context(), c)
	wantError(t, err, "has no image", name)

	if out, err := exec.Command("sh", "-c", makeImage, "sh", name, t.TempDir()).CombinedOutput(); err != nil {
		t.Fatalf("making the image: %v\n%s", err, out)
	}
	t.Cleanup(func() { dockerCommand(t, "rmi", name) })
	c.Clients = []cluster.Client{{Name: "a", Program: puppet}}
	f := start(t, c)
	f.ask("a", "connect 0", "ok")
	f.ask("a", "create /in-an-image", "ok")
	roles := f.recorded("s1", history.Role)
	if role := roles[len(roles)-1]; role.State != history.Standalone || !strings.HasPrefix(role.Text, "3.") {
		t.Errorf("the server is %+v", role)
	}

	if made := inDocker(t, os.Getpid(), true); !slices.Contains(made, "volume") {
		t.Errorf("the image's volume lacks our label: we have %v", made)
	}
	f.must(f.Close())
	if left := inDocker(t, os.Getpid(), true); !slices.Equal(left, []string{"images"}) {
		t.Errorf("Close left %v", left)
	}
}
