package cluster

import (
	"regexp"
	"slices"
	"strings"
)

// routine matches what Apache ZooKeeper and its Java clients log when nothing is wrong, in the
// layouts of slf4j-simple, log4j and logback, and the frames of a stack that are not the user's.
var routine = regexp.MustCompile(strings.Join([]string{
	`\b(INFO|DEBUG|TRACE) +(org\.apache\.(zookeeper|curator)\.|\[.*@\d+\] - )`,
	`^\s+(at (java|jdk|sun|org\.apache|io\.netty)\.|\.\.\. \d+ (more|common frames))`,
	`^SLF4J: |^Picked up \w*JAVA\w*_OPTIONS`,
	`maxCnxns is not configured|Exiting JVM with code`,
	// A client knocked while the server was not serving.
	`Close of session 0x0$|ZooKeeperServer not running$`,
}, "|"))

// logger matches the thread and the class that Apache puts around a line's level.
var logger = regexp.MustCompile(`^\[.*?\] (WARN|ERROR) org\.apache\.\S+ - |^.* - (WARN|ERROR) +\[.*@\d+\] - `)

// withoutNoise gives the lines of a log that can explain an error. If there are none, it gives the last.
func withoutNoise(lines []string) []string {
	var telling []string
	for _, line := range lines {
		if !routine.MatchString(line) {
			telling = append(telling, logger.ReplaceAllString(line, "$1$2 "))
		}
	}
	if len(telling) == 0 {
		return lines[max(0, len(lines)-1):]
	}
	return slices.Compact(telling)
}
