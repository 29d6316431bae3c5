package snapshot

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unsafe"

	"github.com/quotabot/quotabot/quota/condor"
)

// adsMark finds an attribute that every slot's or job's ad has.
var adsMark = regexp.MustCompile(`(?m)(?:^|")(?:ClusterId|SlotID|TotalSlotCpus)(?:"\s*:| = )`)

// isCondor looks only at each file's start, as one of a large pool takes longer to search than to answer from.
func isCondor(files []file, texts map[string][]byte) bool {
	const peek = 32 << 10
	return slices.ContainsFunc(files, func(f file) bool {
		start := texts[f.path][:min(len(texts[f.path]), peek)]
		return adsMark.Match(start) && !kubeMark.Match(start)
	})
}

func (r *Reader) parseCondor(files []file, texts map[string][]byte) (*Snapshot, error) {
	var dump condor.Dump
	for _, f := range files {
		text := unsafe.String(unsafe.SliceData(texts[f.path]), len(texts[f.path])) //nolint:gosec // nothing writes to it, and a copy takes a fifth of an answer's time
		if filepath.Base(f.path) == condor.ConfigFile {
			dump.Config.Add(text)
		} else if extension := strings.ToLower(filepath.Ext(f.path)); extension == ".yaml" || extension == ".yml" {
			continue
		} else if err := dump.AddAds(text); err != nil {
			return nil, fmt.Errorf("%s: %w; \"quotabot snapshot FOLDER --htcondor\" saves a whole pool", f.path, err)
		}
	}
	if dump.Empty() {
		return nil, fmt.Errorf("%s holds no whole slot or job; \"quotabot snapshot FOLDER --htcondor\" saves a pool", r.Path)
	}
	return &Snapshot{Condor: dump.Pool()}, nil
}
