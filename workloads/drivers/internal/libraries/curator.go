package libraries

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/zkchaos/zkchaos/internal/scratch"
)

const (
	debianCurator = "/usr/share/java/curator-recipes.jar"
	// Its manifest names the jars that it needs, but the JVM shares only the classes of those on the class path.
	debianClassPath = debianCurator + ":/usr/share/java/curator-framework.jar:/usr/share/java/curator-client.jar" +
		":/usr/share/java/zookeeper.jar:/usr/share/java/zookeeper-jute.jar:/usr/share/java/guava.jar" +
		":/usr/share/java/slf4j-api.jar:/usr/share/java/slf4j-simple.jar" +
		":/usr/share/java/netty-codec.jar:/usr/share/java/netty-resolver.jar" // TLS needs these, and no manifest names them.

	// javac is the compiler as java runs it, so that both are of one JDK.
	javac = "jdk.compiler/com.sun.tools.javac.Main"

	// utf8Locale lets Java open a path that is not ASCII.
	utf8Locale = "LC_ALL=C.UTF-8"
)

// quickJVM suits several short-lived clients that share a few cores. Most of their methods run too seldom to repay compiling.
var quickJVM = []string{
	"-XX:TieredStopAtLevel=1", "-XX:CompileThresholdScaling=10", "-XX:+UseSerialGC", "-XX:-UsePerfData", "-Xmx256m", "-Djava.net.preferIPv4Stack=true",
}

// Curator returns how to start the Curator driver. With inImage, java and
// classPath are in the client's image, and the driver is compiled there as it starts.
func Curator(ctx context.Context, java, classPath string, inImage bool) (Launch, error) {
	files, err := filesIn(sources, "curator_driver")
	if err != nil {
		return Launch{}, err
	}
	if home := os.Getenv("JAVA_HOME"); java == "" && home != "" && !inImage {
		java = filepath.Join(home, "bin", "java")
	}
	java, classPath = cmp.Or(java, "java"), cmp.Or(classPath, debianClassPath)
	run := slices.Concat([]string{java}, quickJVM, []string{"-cp", classPath + ":@dir/driver", "CuratorDriver"})
	if inImage {
		// Run as a module, the compiler does not expand a class path's wildcards; the launcher does, and hands them on.
		const script = `classes=$1 jars=$2; shift 2; "$1" -cp "$jars" -m ` + javac + ` -proc:none "$classes"/*.java >&2 && exec "$@"`
		return Launch{Command: append([]string{"sh", "-c", script, "sh", "@dir/driver", classPath}, run...), Files: files}, nil
	}
	if _, err := os.Stat(debianCurator); err != nil && classPath == debianClassPath {
		return Launch{}, fmt.Errorf("%s is missing: install Debian's libcurator-recipes-java, or give the client a classpath that has Curator", debianCurator)
	}
	driver, err := compiled(ctx, java, classPath, files)
	return Launch{Command: slices.Insert(run, 1, sharing(driver.archive)...), Env: []string{utf8Locale}, Files: driver.classes}, err
}

// builds has this process's compiled drivers by fingerprint, for when the user's cache cannot be written.
var builds = struct {
	sync.Mutex
	byName map[string]build
}{byName: map[string]build{}}

// build is the compiled driver.
type build struct {
	classes map[string][]byte
	// archive is the path at which the archive of its libraries' classes is, if it could be made.
	archive string
}

// compiled returns the driver, from the user's cache if it was compiled before.
func compiled(ctx context.Context, java, classPath string, files map[string][]byte) (build, error) {
	executable, err := exec.LookPath(java)
	if err != nil {
		return build{}, fmt.Errorf("%s is missing: install default-jdk-headless, set JAVA_HOME, or give the client an interpreter", java)
	}
	name := "curator-" + fingerprint(append(filepath.SplitList(classPath), executable), files)
	builds.Lock()
	defer builds.Unlock()
	if driver, found := builds.byName[name]; found {
		return driver, nil
	}
	cache := cacheFolder()
	classes, err := filesIn(os.DirFS(cache), name)
	if err != nil || len(classes) < len(files) {
		classes, err = compile(ctx, java, classPath, cache, name)
	}
	if err != nil {
		return build{}, err
	}
	builds.byName[name] = build{classes, filepath.Join(cache, name+archiveSuffix)}
	return builds.byName[name], nil
}

// cacheFolder returns "" if there is none to write to.
func cacheFolder() string {
	cache := scratch.Cache()
	if os.MkdirAll(cache, 0o700) != nil {
		return ""
	}
	return cache
}

// fingerprint changes whenever a source or one of the tools does. A tool's name may end in a wildcard.
func fingerprint(tools []string, files map[string][]byte) string {
	hash := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(files)) {
		hash.Write(files[name])
	}
	for _, tool := range tools {
		matches, _ := filepath.Glob(tool)
		for _, match := range matches {
			if info, err := os.Stat(match); err == nil {
				fmt.Fprintln(hash, match, info.Size(), info.ModTime().UnixNano())
			}
		}
	}
	return fmt.Sprintf("%.12x", hash.Sum(nil))
}

// compile compiles the driver, and leaves the classes in the cache under name if it can.
func compile(ctx context.Context, java, classPath, cache, name string) (map[string][]byte, error) {
	folder, err := scratch.New(cache, "compiling")
	if err != nil {
		if folder, err = scratch.New("", "compiling"); err != nil {
			return nil, err
		}
	}
	defer func() { _ = folder.Remove() }() // or else a later run does
	work := folder.Path
	if err := os.CopyFS(work, sources); err != nil {
		return nil, err
	}
	from, to := filepath.Join(work, "curator_driver"), filepath.Join(work, "classes")
	// A JVM would otherwise generate classes for the driver's string concatenations at each start.
	const plainConcatenation = "-XDstringConcat=inline"
	arguments := slices.Concat(quickJVM, []string{"-cp", classPath, "-m", javac, "-proc:none", plainConcatenation, "-sourcepath", from, "-d", to, filepath.Join(from, "CuratorDriver.java")})
	compiler := exec.CommandContext(ctx, java, arguments...)
	compiler.Env = append(os.Environ(), utf8Locale)
	if output, err := compiler.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("%s cannot compile the driver (%s): it needs a JDK of version 11 or later, such as default-jdk-headless, and Curator 5 with its dependencies on the class path %s",
			java, strings.TrimPrefix(complaint(output, err), from+"/"), classPath)
	}
	classes, err := filesIn(os.DirFS(to), ".")
	if cache != "" {
		archiveClasses(ctx, java, classPath, to, filepath.Join(cache, name+archiveSuffix))
		_ = os.Rename(to, filepath.Join(cache, name)) // Another run may have been first.
	}
	return classes, err
}
