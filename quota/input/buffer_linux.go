package input

import "golang.org/x/sys/unix"

// largeBuffer asks for large pages. With small ones, the kernel takes longer to hand them out than to fill them.
func largeBuffer(size int64) []byte {
	const page, worthIt = 4 << 10, 16 << 20
	buffer := make([]byte, size)
	if size >= worthIt { // Go starts so large an object at the start of a page
		_ = unix.Madvise(buffer[:size/page*page], unix.MADV_HUGEPAGE) // it works without them too
	}
	return buffer[:0]
}
