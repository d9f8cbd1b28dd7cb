package store

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"

	"github.com/zkchaos/zkchaos/internal/server/zab"
	"github.com/zkchaos/zkchaos/internal/wire"
)

// A file is a magic string, a format version and then blocks. A block is its
// payload's length and checksum, a checksum of those two and of the block's
// offset, and the payload. A snapshot has one block. A log has one for each sync,
// so a crash can tear only the last, and is padded with zeros.
const (
	logMagic      = "zkchaos log\n"
	snapshotMagic = "zkchaos snapshot\n"
	formatVersion = 1
	blockHeader   = 12
)

// The records in a log's blocks.
const (
	recordEntry int32 = iota + 1
	recordTruncate
	recordAccept
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func fileHeader(magic string) []byte { return wire.AppendInt32([]byte(magic), formatVersion) }

// checkHeader returns the offset of the first block.
func checkHeader(file []byte, magic string) (int, error) {
	rest, found := bytes.CutPrefix(file, []byte(magic))
	if !found || len(rest) < 4 {
		return 0, errors.New("damaged at its start")
	}
	if version := binary.BigEndian.Uint32(rest); version != formatVersion {
		return 0, fmt.Errorf("has format %d, and this release reads format %d", version, formatVersion)
	}
	return len(magic) + 4, nil
}

// headerSum covers the offset so that a node's data can never pass for a block.
func headerSum(block []byte, offset int) uint32 {
	return crc32.Update(uint32(offset), castagnoli, block[:8])
}

// seal fills in the header of a block that will be written at offset.
func seal(block []byte, offset int) {
	payload := block[blockHeader:]
	binary.BigEndian.PutUint32(block, uint32(len(payload)))
	binary.BigEndian.PutUint32(block[4:], crc32.Checksum(payload, castagnoli))
	binary.BigEndian.PutUint32(block[8:], headerSum(block, offset))
}

// blockAt returns the payload of the block at offset, or nil if none is intact there.
func blockAt(file []byte, offset int) []byte {
	block := file[offset:]
	if len(block) <= blockHeader {
		return nil
	}
	size := int(binary.BigEndian.Uint32(block))
	if size == 0 || size > len(block)-blockHeader || binary.BigEndian.Uint32(block[8:]) != headerSum(block, offset) {
		return nil
	}
	payload := block[blockHeader : blockHeader+size]
	if binary.BigEndian.Uint32(block[4:]) != crc32.Checksum(payload, castagnoli) {
		return nil
	}
	return payload
}

// replayLog applies a log file to state, and returns where its intact part ends.
func replayLog(file []byte, state *zab.State) (end int, err error) {
	if end, err = checkHeader(file, logMagic); err != nil {
		return 0, err
	}
	for payload := blockAt(file, end); payload != nil; payload = blockAt(file, end) {
		if err := replayBlock(payload, state); err != nil {
			return 0, fmt.Errorf("damaged at byte %d: %w", end, err)
		}
		end += blockHeader + len(payload)
	}
	for later := end + 1; later < len(file); later++ {
		if blockAt(file, later) != nil {
			return 0, fmt.Errorf("damaged at byte %d, with intact records after it", end)
		}
	}
	return end, nil
}

func replayBlock(payload []byte, state *zab.State) error {
	last := func() zab.Zxid {
		if len(state.Tail) == 0 {
			return state.Zxid
		}
		return state.Tail[len(state.Tail)-1].Zxid
	}
	d := wire.NewDecoder(payload)
	for d.Len() > 0 {
		switch d.Int32() {
		case recordEntry:
			e := zab.DecodeEntry(d)
			if e.Zxid <= last() {
				return fmt.Errorf("entry %v follows %v", e.Zxid, last())
			}
			state.Tail = append(state.Tail, e)
		case recordTruncate:
			for keep := zab.Zxid(d.Int64()); len(state.Tail) > 0 && last() > keep; {
				state.Tail = state.Tail[:len(state.Tail)-1]
			}
		case recordAccept:
			state.Accepted = d.Int64()
		default:
			d.Fail()
		}
	}
	return d.Err()
}

func encodeSnapshot(state *zab.State) []byte {
	file := fileHeader(snapshotMagic)
	start := len(file)
	file = append(file, make([]byte, blockHeader)...)
	file = wire.AppendInt64(wire.AppendInt64(file, state.Accepted), int64(state.Zxid))
	file = wire.AppendBytes(wire.AppendList(file, state.Tail, zab.AppendEntry), state.Snapshot)
	seal(file[start:], start)
	return file
}

func decodeSnapshot(file []byte) (zab.State, error) {
	start, err := checkHeader(file, snapshotMagic)
	if err != nil {
		return zab.State{}, err
	}
	d := wire.NewDecoder(blockAt(file, start))
	state := zab.State{Accepted: d.Int64(), Zxid: zab.Zxid(d.Int64()), Tail: wire.List(d, zab.DecodeEntry), Snapshot: d.Bytes()}
	if d.Err() != nil {
		return zab.State{}, errors.New("damaged: its checksum does not match")
	}
	return state, nil
}
