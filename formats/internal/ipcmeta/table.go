// Package ipcmeta reads and writes the metadata of Arrow IPC, which serves both the Arrow format
// and the schemas that other formats remember.
//
// The metadata is FlatBuffers: tables that find their fields through a table of slots.
//
//	root    | uint32 distance to a table |
//	table   | int32 distance back to its slots | fields: scalars, uint32 distances ... |
//	slots   | uint16 size | uint16 size of the table | uint16 place of each field, or 0 ... |
//	vector  | uint32 count | elements ... |
package ipcmeta

import (
	"encoding/binary"
	"errors"
)

var errMalformed = errors.New("the metadata points outside itself")

// A Table reads a FlatBuffers table without trusting it. The generated readers check nothing.
// After a fault every field of every table in the buffer is absent, and Err says so.
type Table struct {
	*buffer
	at int // zero if the table is absent
}

type buffer struct {
	bytes []byte
	err   error

	// allowance limits the work of a reader, since parts may be referred to any number of times.
	allowance int64
}

// tableCost is what visiting a table in a vector takes from the allowance.
const tableCost = 64

// Root returns the table that a buffer begins with.
func Root(bytes []byte) Table {
	b := &buffer{bytes: bytes, allowance: int64(len(bytes))*tableCost/2 + 1<<16}
	return Table{b, b.follow(0)}
}

// Err reports the first fault met in the buffer.
func (b *buffer) Err() error { return b.err }

func (b *buffer) slice(at, size int) []byte {
	if b.err == nil && (at < 0 || size < 0 || size > len(b.bytes)-at) {
		b.err = errMalformed
	}
	if b.err != nil {
		return nil
	}
	return b.bytes[at : at+size]
}

func (b *buffer) unsigned(at, width int) uint64 {
	var word [8]byte
	copy(word[:], b.slice(at, width))
	return binary.LittleEndian.Uint64(word[:])
}

func (b *buffer) follow(at int) int {
	target := at + int(b.unsigned(at, 4))
	if b.slice(target, 4) == nil {
		return 0
	}
	return target
}

func (b *buffer) spend(cost int) bool {
	if b.allowance -= int64(cost); b.allowance < 0 && b.err == nil {
		b.err = errors.New("the metadata refers to its parts too many times")
	}
	return b.err == nil
}

// Present says whether the table is there at all.
func (t Table) Present() bool { return t.at != 0 }

// field returns where a field lies, or zero.
func (t Table) field(slot int) int {
	if !t.Present() {
		return 0
	}
	slots, entry := t.at-int(int32(t.unsigned(t.at, 4))), 4+2*slot
	if entry >= int(t.unsigned(slots, 2)) {
		return 0
	}
	if place := int(t.unsigned(slots+entry, 2)); place != 0 {
		return t.at + place
	}
	return 0
}

// Int reads a scalar of so many bytes, unsigned unless they are eight. An absent one is zero.
func (t Table) Int(slot, width int) int64 {
	if at := t.field(slot); at != 0 {
		return int64(t.unsigned(at, width))
	}
	return 0
}

// Table reads a field that is a table.
func (t Table) Table(slot int) Table {
	if at := t.field(slot); at != 0 {
		return Table{t.buffer, t.follow(at)}
	}
	return Table{t.buffer, 0}
}

// Vector returns the bytes of a string, or of a vector whose elements have the given size.
func (t Table) Vector(slot, size int) []byte {
	vector := t.Table(slot)
	if !vector.Present() {
		return nil
	}
	bytes := t.slice(vector.at+4, size*int(t.unsigned(vector.at, 4)))
	if !t.spend(len(bytes)) {
		return nil
	}
	return bytes
}

// Tables reads a field that is a vector of tables.
func (t Table) Tables(slot int) []Table {
	n, first := len(t.Vector(slot, 4))/4, t.Table(slot).at+4
	if !t.spend(n * tableCost) {
		return nil
	}
	tables := make([]Table, n)
	for i := range tables {
		tables[i] = Table{t.buffer, t.follow(first + 4*i)}
	}
	return tables
}
