package docker

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/moby/moby/api/types/mount"
)

// systemFolders hold the host's programs. Most systems link all but the first into it.
var systemFolders = []string{"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64"}

// settings are what those programs, Java above all, read from /etc.
var settings = []string{
	"/etc/alternatives", "/etc/ld.so.cache", "/etc/java*", "/etc/.java", "/etc/crypto-policies",
	"/etc/ssl/certs", "/etc/python3*", "/etc/zookeeper", "/etc/passwd", "/etc/group",
}

// HostPaths lists what a program of the host needs to run in a container: the
// system's programs, the working folder, and the files that command names.
func HostPaths(command []string) []string {
	var paths []string
	for _, folder := range systemFolders {
		if info, err := os.Lstat(folder); err == nil && info.IsDir() {
			paths = append(paths, folder)
		}
	}
	for _, pattern := range settings {
		matches, _ := filepath.Glob(pattern)
		paths = append(paths, matches...)
	}
	paths = append(paths, ".")
	if executable, err := exec.LookPath(command[0]); err == nil {
		paths = append(paths, executable)
		for _, file := range linkChain(executable) {
			paths = append(paths, installation(file))
		}
	}
	for _, argument := range command[1:] {
		paths = append(paths, pathsIn(argument)...)
	}
	return paths
}

// installation widens an executable to the JDK, virtual environment or the like
// whose bin folder it is in.
func installation(executable string) string {
	prefix := filepath.Dir(filepath.Dir(executable))
	home, _ := os.UserHomeDir()
	if filepath.Base(filepath.Dir(executable)) != "bin" || prefix == "/" || prefix == home {
		return executable
	}
	if _, err := os.Stat(filepath.Join(prefix, "lib")); err != nil {
		return executable
	}
	return prefix
}

// pathsIn finds what may be paths in an argument: itself, or the parts of an
// option, a class path or a shell's line.
func pathsIn(argument string) []string {
	paths := []string{argument}
	for _, part := range strings.FieldsFunc(argument, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`:=,;'"`, r) }) {
		paths = append(paths, strings.TrimSuffix(part, "*"))
	}
	return paths
}

// linkChain is path, made absolute, and each file that it leads to by symbolic links.
func linkChain(path string) []string {
	const mostLinks = 16
	path, _ = filepath.Abs(path)
	chain := []string{path}
	for range mostLinks {
		target, err := os.Readlink(path)
		if err != nil {
			break
		}
		if !filepath.IsAbs(target) {
			target = filepath.Join(filepath.Dir(path), target)
		}
		path = target
		chain = append(chain, path)
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil && resolved != path {
		chain = append(chain, resolved)
	}
	return chain
}

// readOnlyMounts mounts each of the paths that is a file or folder, at its own
// place, unless another mount already shows it.
func readOnlyMounts(paths []string) []mount.Mount {
	var wanted []string
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil && (info.IsDir() || info.Mode().IsRegular()) {
			wanted = append(wanted, linkChain(path)...)
		}
	}
	slices.Sort(wanted) // a folder comes before what is in it
	covered := []string{"/proc", "/sys", "/dev", home}
	for _, folder := range systemFolders {
		if _, err := os.Readlink(folder); err == nil {
			covered = append(covered, folder)
		}
	}
	var mounts []mount.Mount
	for _, path := range wanted {
		if path == "/" || slices.ContainsFunc(covered, func(folder string) bool { return strings.HasPrefix(path+"/", folder+"/") }) {
			continue
		}
		covered = append(covered, path)
		mounts = append(mounts, mount.Mount{
			Type: mount.TypeBind, Source: path, Target: path, ReadOnly: true,
			// Mounts below a read-only one would stay writable.
			BindOptions: &mount.BindOptions{NonRecursive: true},
		})
	}
	return mounts
}
