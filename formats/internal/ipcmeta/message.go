package ipcmeta

import (
	"encoding/binary"

	flatbuffers "github.com/google/flatbuffers/go"
)

// The slots of a Message, from Message.fbs.
const (
	MessageVersion = iota
	MessageKind
	MessageHeader
	MessageBodyLength
	messageSlots
)

// The kinds of Message.
const (
	SchemaMessage = 1 + iota
	DictionaryMessage
	BatchMessage
)

// Versions of the metadata. Version 5 took the validity bitmap away from unions.
const (
	V4 = 3
	V5 = 4
)

// Continuation comes before the length of a message's metadata, since Arrow 0.15.
const Continuation = "\xFF\xFF\xFF\xFF"

// Unframe reads the eight bytes that begin a message, and returns how many of them come before
// the metadata and how long that is. A length of zero ends a stream.
func Unframe(head [8]byte) (prefix, length int64) {
	if string(head[:4]) == Continuation {
		return 8, int64(binary.LittleEndian.Uint32(head[4:]))
	}
	return 4, int64(binary.LittleEndian.Uint32(head[:]))
}

// Frame finishes a message around its header, and returns all that comes before its body.
func Frame(b *flatbuffers.Builder, kind byte, header flatbuffers.UOffsetT, bodyLength int64) []byte {
	b.StartObject(messageSlots)
	b.PrependInt64Slot(MessageBodyLength, bodyLength, 0)
	b.PrependUOffsetTSlot(MessageHeader, header, 0)
	b.PrependInt16Slot(MessageVersion, V5, 0)
	b.PrependByteSlot(MessageKind, kind, 0)
	b.Finish(b.EndObject())
	metadata := b.FinishedBytes()
	framed := make([]byte, 8+(len(metadata)+7)&^7)
	copy(framed, Continuation)
	binary.LittleEndian.PutUint32(framed[4:], uint32(len(framed)-8))
	copy(framed[8:], metadata)
	return framed
}

// Embed copies the buffer that holds t into another being built, and returns t's place there.
// Distances within a buffer are relative, so it holds wherever it lies.
func (t Table) Embed(b *flatbuffers.Builder) flatbuffers.UOffsetT {
	b.Prep(8, len(t.bytes))
	const countSize = 4
	return b.CreateByteVector(t.bytes) - countSize - flatbuffers.UOffsetT(t.at)
}
