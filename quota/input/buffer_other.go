//go:build !linux

package input

func largeBuffer(size int64) []byte { return make([]byte, 0, size) }
