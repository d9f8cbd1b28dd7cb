// Package zkchaos is the root of a chaos and linearizability test harness for
// ZooKeeper and the code that relies on it. The command is cmd/zkchaos, and the
// API for a Go test is package chaostest.
package zkchaos
