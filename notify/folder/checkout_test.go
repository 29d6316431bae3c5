package folder_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/quotabot/quotabot/notify/folder"
)

func TestACheckoutAboveALinkedConfigurationIsTheRealOne(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"site/conf", "site/gitops", "home"} {
		must(t, os.MkdirAll(filepath.Join(dir, name), 0o750))
	}
	must(t, os.Symlink("../site/conf", filepath.Join(dir, "home/conf")))
	for _, spelling := range []string{"site/conf", "home/conf"} {
		checkout := folder.Checkout(filepath.Join(dir, spelling), "../gitops")
		if !strings.HasSuffix(checkout, filepath.Join("site", "gitops")) {
			t.Errorf("%s gives %s", spelling, checkout)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
