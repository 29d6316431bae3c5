// Package snapshot reads saved state from a file or a folder, and tells by its content which platform it is of.
package snapshot

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/quotabot/quotabot/quota/condor"
	"github.com/quotabot/quotabot/quota/gce"
	"github.com/quotabot/quotabot/quota/input"
	"github.com/quotabot/quotabot/quota/kube"
	"github.com/quotabot/quotabot/quota/taskcluster"
)

// largestFile is several times the dump of the largest cluster that Kubernetes supports.
const largestFile = 4 << 30

// Snapshot is one platform's state. It has a Cluster, or Condor, or else Pools, which may be none, and perhaps Google.
// Readers must not change it.
type Snapshot struct {
	Cluster *kube.Cluster
	Condor  *condor.Pool
	Pools   *taskcluster.Config
	// PoolsFile is where Pools came from.
	PoolsFile string
	// CountedAt is when the pools' counters were saved; zero if there are none.
	CountedAt time.Time
	Google    *gce.Report
	// Lost says why a service could not be read again. It is empty while the state is current.
	Lost string
}

// Reader reads one path, and reads it again only when its files have changed. It is safe for concurrent use.
type Reader struct {
	Path        string
	Environment string // which entry of environments.yml; the default is the first

	mu     sync.Mutex // guards the rest
	stamp  string
	latest *Snapshot
}

type file struct {
	path string
	info fs.FileInfo
}

// Read returns the present state.
func (r *Reader) Read(context.Context) (*Snapshot, error) {
	files, err := list(r.Path)
	if err != nil {
		return nil, err
	}
	var stamp strings.Builder
	for _, f := range files {
		fmt.Fprintln(&stamp, f.path, f.info.Size(), f.info.ModTime())
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	// A pipe can be read only once.
	if r.latest == nil || stamp.String() != r.stamp && files[0].info.Mode().IsRegular() {
		latest, err := r.parse(files)
		if err != nil {
			return nil, err
		}
		r.latest, r.stamp = latest, stamp.String()
	}
	return r.latest, nil
}

const environmentsFile = "environments.yml"

func list(path string) ([]file, error) {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		siblings, _ := filepath.Glob(filepath.Join(filepath.Dir(path), "*"))
		return nil, fmt.Errorf("%s does not exist; %s", path, input.Hint(path, siblings, "check the path"))
	} else if err != nil {
		return nil, fmt.Errorf("read the snapshot: %w", err)
	}
	if !info.IsDir() {
		files := []file{{path, info}}
		beside := filepath.Join(filepath.Dir(path), environmentsFile)
		if info, err := os.Stat(beside); err == nil && beside != filepath.Clean(path) {
			files = append(files, file{beside, info})
		}
		return files, nil
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return nil, fmt.Errorf("read the snapshot: %w", err)
	}
	var files []file
	for _, entry := range entries {
		name := filepath.Join(path, entry.Name())
		known := slices.Contains([]string{".json", ".yaml", ".yml", ".ads"}, strings.ToLower(filepath.Ext(name))) || entry.Name() == condor.ConfigFile
		if info, err := os.Stat(name); err == nil && known && info.Mode().IsRegular() && !strings.HasPrefix(entry.Name(), ".") {
			files = append(files, file{name, info})
		}
	}
	if len(files) == 0 {
		return nil, fmt.Errorf("%s holds no .json or .yaml file; name a dump, or the folder that holds worker-pools.yml", path)
	}
	return files, nil
}

var (
	poolsMark    = regexp.MustCompile(`(?m)^(?:pools|worker-defaults):`)
	countersMark = regexp.MustCompile(`"(?:workerPoolsStats|taskQueueId)"\s*:`)
	quotasMark   = regexp.MustCompile(`(?m)(?:^|[{,])[\s-]*"?kind"?\s*:\s*["']?compute#(?:region|project)\b`)
	kubeMark     = regexp.MustCompile(`(?m)(?:^|[{,])[\s-]*["']?(?:apiVersion|items)["']?\s*:`)
	objectMark   = regexp.MustCompile(`(?ms)^kind:.*^metadata:`) // of an object that was written by hand, without its apiVersion
)

func (r *Reader) parse(files []file) (*Snapshot, error) {
	texts := map[string][]byte{}
	var pools []string
	var google *gce.Report
	for _, f := range files {
		text, err := readText(f.path)
		if err != nil {
			return nil, err
		}
		texts[f.path] = text
	}
	if isCondor(files, texts) {
		return r.parseCondor(files, texts)
	}
	for _, f := range files {
		text := texts[f.path]
		if filepath.Base(f.path) == "worker-pools.yml" || poolsMark.Match(text) && bytes.Contains(text, []byte("pool_id")) {
			pools = append(pools, f.path)
		} else if bytes.Contains(text, []byte("compute#")) && quotasMark.Match(text) {
			google = cmp.Or(google, &gce.Report{})
			if err := google.AddDescription(text); err != nil {
				return nil, fmt.Errorf("%s: %w", f.path, err)
			}
		}
	}
	if len(pools) > 1 {
		return nil, fmt.Errorf("both %s and %s define pools; name one of them", pools[0], pools[1])
	} else if len(pools) == 1 {
		return r.parsePools(pools[0], files, texts, google)
	}
	if google != nil && len(google.Projects) == 0 {
		return nil, fmt.Errorf("%s is cut short; save it again with: %s", r.Path, gce.DescribeCommand)
	} else if google != nil {
		return &Snapshot{Pools: taskcluster.Of(nil), Google: google}, nil
	}
	cluster := &kube.Cluster{}
	for _, f := range files {
		text := texts[f.path]
		if len(bytes.TrimSpace(text)) == 0 {
			return nil, fmt.Errorf("%s is empty; what wrote it may have failed, so save it again, a cluster with: %s", f.path, kube.DumpCommand)
		}
		if err := wrongForm(text); err != nil {
			return nil, fmt.Errorf("%s: %w", f.path, err)
		}
		if !kubeMark.Match(text) && !objectMark.Match(text) {
			continue
		}
		if err := cluster.Add(text); err != nil {
			return nil, fmt.Errorf("%s: %w", f.path, err)
		}
	}
	if cluster.Empty() {
		return nil, fmt.Errorf("%s holds no Kubernetes nodes or jobs, no worker pools and no Google quotas; save a dump with: %s", r.Path, kube.DumpCommand)
	}
	return &Snapshot{Cluster: cluster}, nil
}

func (r *Reader) parsePools(path string, files []file, texts map[string][]byte, google *gce.Report) (*Snapshot, error) {
	config, err := taskcluster.Read(taskcluster.Files{
		Pools: texts[path], Environments: texts[filepath.Join(filepath.Dir(path), environmentsFile)], Environment: r.Environment,
	})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	s := &Snapshot{Pools: config, PoolsFile: path, Google: google}
	for _, f := range files {
		if countersMark.Match(texts[f.path]) {
			if err := config.AddCounters(texts[f.path]); err != nil {
				return nil, fmt.Errorf("%s: %w", f.path, err)
			}
			if saved := f.info.ModTime().UTC(); saved.After(s.CountedAt) {
				s.CountedAt = saved
			}
		}
	}
	return s, nil
}

func readText(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("read the snapshot: %w", err)
	}
	defer f.Close()
	data, err := input.Read(f, largestFile)
	if errors.Is(err, input.ErrTooLarge) {
		err = errors.New("it is over 4 GiB; leave out the kinds that are not needed")
	}
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", path, err)
	}
	if filepath.Base(path) == condor.ConfigFile { // its lines have a grammar of their own
		return data, nil
	}
	if err := input.Unwrap(data); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return data, nil
}
