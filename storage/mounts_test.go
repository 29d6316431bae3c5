package storage

import "testing"

func TestAFileOnANetworkFileSystemIsKnown(t *testing.T) {
	const mounts = `/dev/sda1 / ext4 rw 0 0
auto.home /home autofs rw 0 0
files:/home /home nfs4 rw,vers=4.2 0 0
/dev/sdb1 /home/local xfs rw 0 0
10.0.0.1@tcp:/work /the\040work lustre rw 0 0
`
	for path, want := range map[string]string{
		"/home/ana/quotabot.db": "nfs4", "/home/local/quotabot.db": "", "/homely/quotabot.db": "", "/the work/quotabot.db": "lustre",
	} {
		if got := networkMount(mounts, path); got != want {
			t.Errorf("%s: got %q, want %q", path, got, want)
		}
	}
}
