package tracer

import (
	"encoding/binary"
	"slices"
)

// javaOptions make a short run of a JVM cost a quarter, and change nothing that the program computes.
var javaOptions = []string{
	// Older releases of Java do not know all of these.
	"-XX:+IgnoreUnrecognizedVMOptions",
	// The thread that samples counters for jstat would wake twenty times in each second of the trial.
	"-XX:-UsePerfData",
	// Two threads would wake up to four times a second to look for work.
	"-XX:+UnlockDiagnosticVMOptions",
	"-XX:GuaranteedSafepointInterval=60000",
	"-XX:AsyncDeflationInterval=60000",
	// To map the archive of shared classes at a random address, each start would rewrite every pointer in it.
	"-XX:ArchiveRelocationMode=0",
	// Few methods run often enough to repay compiling, and none to repay the optimising compiler.
	"-XX:TieredStopAtLevel=1",
	"-XX:CompileThresholdScaling=10",
}

// insertArguments puts arguments before those of a process that has yet to run its first instruction, so
// that its own override them. JAVA_TOOL_OPTIONS would not do: a JVM announces that variable in its
// output, which start scripts and the user's patterns read.
//
// The stack begins with the number of arguments, pointers to them, and the like for the
// environment. The texts lie above that table. A longer copy of the table is made below it.
func (t *thread) insertArguments(r *registers, arguments []string) {
	const wordSize, stackAlignment = 8, 16
	var head [2 * wordSize]byte
	if !t.read(r.Rsp, head[:]) {
		return
	}
	count, programName := binary.LittleEndian.Uint64(head[:]), binary.LittleEndian.Uint64(head[wordSize:])
	restAt := r.Rsp + uint64(len(head))
	if programName < restAt {
		return
	}
	rest := make([]byte, programName-restAt)
	t.read(restAt, rest)

	table := []uint64{count + uint64(len(arguments)), programName}
	for _, argument := range arguments {
		text := append([]byte(argument), 0)
		r.Rsp -= uint64(len(text))
		t.write(r.Rsp, text)
		table = append(table, r.Rsp)
	}
	front, _ := binary.Append(nil, binary.LittleEndian, table)
	longer := slices.Concat(front, rest)
	r.Rsp = (r.Rsp - uint64(len(longer))) &^ (stackAlignment - 1)
	if t.write(r.Rsp, longer) {
		r.store(t.tid)
	}
}
