package condor

import (
	"slices"
	"testing"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/patch"
)

func FuzzAnEditedSettingHasTheLastWord(f *testing.F) {
	for _, seed := range []string{"", "A_LIMIT = 1\n", "a_limit = 1 \\\n 2\r\nB = 3", "if true\nA_LIMIT = 1\nendif\n", "A_LIMIT @=end\n1\n@end\nuse ROLE : Execute\n", "# A_LIMIT = 1 \\"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		file, err := patch.OpenPlain([]byte(text))
		if err != nil {
			return
		} else if _, err := EditConfig(file, []quota.Change{{Name: "A_LIMIT", To: "7"}}); err != nil {
			return
		}
		all, whole := statements(string(file.Text()))
		all = slices.DeleteFunc(all, func(s statement) bool { return s.knob != Knob("A_LIMIT").key() })
		if !whole || len(all) == 0 || all[len(all)-1].value != "7" || all[len(all)-1].open {
			t.Errorf("%q became %q", text, file.Text())
		}
	})
}
