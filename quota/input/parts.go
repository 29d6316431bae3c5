package input

import (
	"runtime"
	"strings"
	"sync"
)

// InParts cuts a large text into a part for each core, and works on them side by side. Each part but the last ends
// with the separator. The results are in the text's order.
func InParts[Result any](text, separator string, work func(start, end int) Result) []Result {
	const smallest = 1 << 20
	length := max(len(text)/runtime.GOMAXPROCS(0), smallest)
	bounds := []int{0}
	for from := length; from < len(text); {
		gap := strings.Index(text[from:], separator)
		if gap < 0 {
			break
		}
		end := from + gap + len(separator)
		bounds = append(bounds, end)
		from = end + length
	}
	bounds = append(bounds, len(text))

	results := make([]Result, len(bounds)-1)
	var parts sync.WaitGroup
	for i := range results {
		parts.Go(func() { results[i] = work(bounds[i], bounds[i+1]) })
	}
	parts.Wait()
	return results
}
