package storage

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// networkFileSystems are the types that Linux gives to those whose files other hosts may have open.
var networkFileSystems = []string{
	"nfs", "nfs4", "cifs", "smb3", "afs", "ceph", "lustre", "gpfs", "beegfs", "panfs", "wekafs", "glusterfs", "gfs2", "ocfs2",
	"fuse.sshfs", "fuse.glusterfs", "fuse.ceph-fuse", "fuse.gcsfuse", "fuse.s3fs", "fuse.rclone", "fuse.juicefs",
}

// NetworkFileSystem names the type of network file system that an SQLite file is on. SQLite's write-ahead log needs
// memory that all of the file's users share, which those do not give. The name is empty for a local disk, for
// PostgreSQL, and outside Linux.
func NetworkFileSystem(database string) string {
	if IsPostgres(database) {
		return ""
	}
	path, err := filepath.Abs(database)
	if err != nil {
		return ""
	}
	path, err = filepath.EvalSymlinks(path)
	if err != nil {
		return ""
	}
	mounts, _ := os.ReadFile("/proc/self/mounts") // without it there is nothing to tell by
	return networkMount(string(mounts), path)
}

var mountEscapes = strings.NewReplacer(`\040`, " ", `\011`, "\t", `\012`, "\n", `\134`, `\`)

// networkMount goes by the innermost mount that holds the path, and among equals by the last.
func networkMount(mounts, path string) string {
	var innermost, kind string
	for line := range strings.Lines(mounts) {
		fields := strings.Fields(line) // the device, the mount point, the type, and more
		if len(fields) < 3 {
			continue
		}
		point := strings.TrimSuffix(mountEscapes.Replace(fields[1]), "/") + "/"
		if strings.HasPrefix(path+"/", point) && len(point) >= len(innermost) {
			innermost = point
			kind = fields[2]
		}
	}
	if slices.Contains(networkFileSystems, kind) {
		return kind
	}
	return ""
}
