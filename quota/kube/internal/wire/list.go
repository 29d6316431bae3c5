package wire

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
)

// Magic opens each protobuf reply of an API server.
const Magic = "k8s\x00"

// largestItem is well above what etcd stores.
const largestItem = 64 << 20

// ReadList passes on a list's items as they arrive, so that the list is never in memory, and returns its metadata. The
// bytes of an item are valid only during the call.
func ReadList(r *bufio.Reader, item func([]byte) error) (metadata []byte, err error) {
	// The reply is an envelope, whose second field is the list.
	const envelopeBody, listMetadata, listItem = 2, 1, 2
	if _, err := r.Discard(len(Magic)); err != nil {
		return nil, cutShort(err)
	}
	left, err := skipTo(r, envelopeBody)
	if err != nil {
		return nil, cutShort(err)
	}
	var value []byte
	for left > 0 {
		number, size, length, err := heading(r)
		if err != nil {
			return nil, cutShort(err)
		}
		left -= length + size
		if left < 0 || size > largestItem {
			return nil, errDamaged
		}
		value = slices.Grow(value[:0], size)[:size]
		if _, err := io.ReadFull(r, value); err != nil {
			return nil, cutShort(err)
		}
		switch number {
		case listMetadata:
			metadata = slices.Clone(value)
		case listItem:
			if err := item(value); err != nil {
				return nil, err
			}
		}
	}
	return metadata, nil
}

// skipTo discards all that comes before a field's value, and returns the value's size.
func skipTo(r *bufio.Reader, field protowire.Number) (int, error) {
	for {
		number, size, _, err := heading(r)
		if err != nil {
			return 0, err
		}
		if number == field {
			return size, nil
		}
		if _, err := r.Discard(size); err != nil {
			return 0, err
		}
	}
}

// heading reads a field's number and the size of its value, and says how long they were.
func heading(r *bufio.Reader) (number protowire.Number, size, length int, err error) {
	tag, err := binary.ReadUvarint(r)
	if err != nil {
		return 0, 0, 0, err
	}
	bytes, err := binary.ReadUvarint(r)
	number, kind := protowire.DecodeTag(tag)
	if err == nil && (kind != protowire.BytesType || bytes > 1<<40) {
		err = errDamaged
	}
	return number, int(bytes), protowire.SizeVarint(tag) + protowire.SizeVarint(bytes), err //nolint:gosec // it is bounded above
}

func cutShort(err error) error {
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}
