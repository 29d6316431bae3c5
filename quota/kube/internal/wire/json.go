package wire

import (
	"encoding/json"
	"fmt"
	"io"
)

var errTooLarge = fmt.Errorf("one object is over %d MiB", largestItem>>20)

// JSON decodes a stream of any length, but refuses a single value that no API server would send.
func JSON(stream io.Reader) *json.Decoder {
	r := &boundedValues{stream: stream}
	r.decoder = json.NewDecoder(r)
	return r.decoder
}

type boundedValues struct {
	stream  io.Reader
	decoder *json.Decoder
	read    int64
}

func (r *boundedValues) Read(p []byte) (int, error) {
	room := largestItem - (r.read - r.decoder.InputOffset())
	if room <= 0 {
		return 0, errTooLarge
	}
	n, err := r.stream.Read(p[:min(int64(len(p)), room)])
	r.read += int64(n)
	return n, err
}
