package condor

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/patch"
)

func TestASettingIsPatchedOnlyWhereThatHasItsEffect(t *testing.T) {
	const own, at = "config.d/20-own.conf", "A_LIMIT = 4\n # at: /etc/condor/"
	type files map[string]string
	for name, c := range map[string]struct {
		files      files
		live, want string
	}{
		"in step":                      {files{own: "A_LIMIT = 4"}, at + own + ", line 1", ""},
		"another spelling":             {files{own: "a_limit = 2 * \\\n# twice\n 2.0"}, "A_LIMIT = 4", ""},
		"by a macro":                   {files{own: "N = 4\nA_LIMIT = $(N)"}, "A_LIMIT = 4", ""},
		"by a macro that differs":      {files{own: "N = 3\nA_LIMIT = $(N)"}, "A_LIMIT = 4", "differs"},
		"only to be deployed":          {files{own: "A_LIMIT = 8"}, "A_LIMIT = 4", ""},
		"another value":                {files{own: "A_LIMIT = 2"}, "A_LIMIT = 4", "differs"},
		"a default":                    {files{own: ""}, "A_LIMIT = 4\n # at: <Default>", ""},
		"set nobody knows where":       {files{own: ""}, "A_LIMIT = 4", "elsewhere"},
		"the main file":                {files{own: ""}, at + "condor_config, line 9", ""},
		"an earlier file on the host":  {files{own: ""}, at + "config.d/10-a.conf, line 9", ""},
		"an earlier file beside it":    {files{own: "", "config.d/10-a.conf": "A_LIMIT = 4"}, "A_LIMIT = 4", ""},
		"installed under another name": {files{own: "A_LIMIT = 4"}, at + "config.d/50-pool.conf, line 1", ""},
		"a later file on the host":     {files{own: "A_LIMIT = 4"}, at + "config.d/90-z.conf, line 2", "overridden 90-z.conf"},
		"the local file":               {files{own: ""}, at + "condor_config.local, line 2", "overridden condor_config.local"},
		"the environment":              {files{own: "A_LIMIT = 4"}, "A_LIMIT = 4\n # at: <Environment>", "overridden <Environment>"},
		"a later file beside it":       {files{own: "A_LIMIT = 4", "config.d/90-z.conf": "A_LIMIT = 4"}, "A_LIMIT = 4", "overridden 90-z.conf"},
		"the local file above it":      {files{own: "A_LIMIT = 4", "condor_config.local": "A_LIMIT = 4"}, "A_LIMIT = 4", "overridden condor_config.local"},
		"an included file":             {files{own: "include : $(ETC)/z.inc", "more/z.inc": "A_LIMIT = 4"}, at + "z.inc, line 1", ""},
		"used in an included file":     {files{own: "A_LIMIT = 4\ninclude : z.inc", "z.inc": "B = $(A_LIMIT)"}, "A_LIMIT = 4", "referenced B"},
		"a later link":                 {files{own: "A_LIMIT = 4", "config.d/90-z.conf": "->../site/a", "site/a": "->b", "site/b": "A_LIMIT = 4"}, "A_LIMIT = 4", "overridden 90-z.conf"},
		"an earlier link":              {files{own: "A_LIMIT = 4", "config.d/10-a.conf": "->../site/a", "site/a": "A_LIMIT = 4"}, "A_LIMIT = 4", ""},
		"a link to itself":             {files{own: "A_LIMIT = 4", "config.d/90-z.conf": "->20-own.conf"}, "A_LIMIT = 4", ""},
		"included later":               {files{own: "A_LIMIT = 4", "config.d/90-z.conf": "include : ../a", "a": "include ifexist : $(ETC)/b", "site/b": "A_LIMIT = 4"}, "A_LIMIT = 4", "overridden 90-z.conf"},
		"a loop of includes":           {files{own: "A_LIMIT = 4", "config.d/90-z.conf": "include : 90-z.conf"}, "A_LIMIT = 4", ""},
		"a later text file":            {files{own: "A_LIMIT = 4", "config.d/90-z.txt": "A_LIMIT = 4"}, "A_LIMIT = 4", "overridden 90-z.txt"},
		"notes beside it":              {files{own: "A_LIMIT = 4", "config.d/README.md": "Set it so:\n\n    A_LIMIT = 4"}, "A_LIMIT = 4", ""},
		"a backup beside it":           {files{own: "A_LIMIT = 4", "config.d/90-z.conf~": "A_LIMIT = 4"}, "A_LIMIT = 4", ""},
		"one daemon's own":             {files{own: "A_LIMIT = 4\nNEGOTIATOR.A_LIMIT = 4"}, "A_LIMIT = 4", "overridden NEGOTIATOR.A_LIMIT"},
		"used through another":         {files{own: "A_LIMIT = 4\nN = $INT(a_limit)\nB_LIMIT = $(N:1)"}, "A_LIMIT = 4", "referenced B_LIMIT N"},
		"used in another file":         {files{own: "A_LIMIT = 4", "config.d/10-a.conf": "B @=x\n$(A_LIMIT)\n@x"}, "A_LIMIT = 4", "referenced B"},
		"used on the host":             {files{own: "A_LIMIT = 4"}, "A_LIMIT = 4\nB_LIMIT = 4\n # raw: B_LIMIT = $(A_LIMIT)", "referenced B_LIMIT"},
		"no longer used":               {files{own: "A_LIMIT = 4\nB = $(A_LIMIT)\nB = 1\nC = $(A_LIMIT_2)\n# D = $(A_LIMIT)"}, "A_LIMIT = 4", ""},
		"YAML":                         {files{own: "knobs: |\n  A_LIMIT = 4"}, "A_LIMIT = 4", "foreign YAML"},
		"JSON":                         {files{own: `{"A_LIMIT": 4}`}, "A_LIMIT = 4", "foreign JSON"},
		"Puppet":                       {files{own: "class { 'htcondor':\n  limit => 4,\n}"}, "A_LIMIT = 4", "foreign Puppet"},
		"Jinja":                        {files{own: "{% if a %}\nA_LIMIT = 4\n{% endif %}"}, "A_LIMIT = 4", "foreign Jinja"},
		"ERB":                          {files{own: "A_LIMIT = <%= @n %>"}, "A_LIMIT = 4", "foreign ERB"},
	} {
		var repository patch.Repository
		for _, path := range slices.Sorted(maps.Keys(c.files)) {
			repository.Entries = append(repository.Entries, patch.Entry{Path: path, Link: strings.HasPrefix(c.files[path], "->")})
		}
		repository.MostRead = len(c.files)
		repository.Read = func(entries []patch.Entry) (texts [][]byte, _ error) {
			for _, entry := range entries {
				texts = append(texts, []byte(strings.TrimPrefix(c.files[entry.Path], "->")))
			}
			return texts, nil
		}
		var read, live Config
		read.Add(c.live)
		live.Add(read.String()) // as a snapshot keeps it
		changes := live.set("A_LIMIT", "8")
		got := obstacleOf(t, repository, own, c.files[own], live, changes)
		if got != c.want {
			t.Errorf("%s: got %q; want %q", name, got, c.want)
		}
	}
}

func obstacleOf(t *testing.T, repository patch.Repository, name, text string, live Config, changes []quota.Change) string {
	t.Helper()
	file, err := patch.OpenPlain([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	layout, err := ReadLayout(repository, name, []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	_, err = EditConfig(file, changes)
	if err == nil {
		err = layout.CheckEffect(live, changes)
	}
	if err == nil {
		err = layout.CheckInStep(live, changes[0], nil, nil)
	}
	o, is := errors.AsType[*patch.UnpatchableError](err)
	if !is {
		return ""
	}
	return strings.TrimSpace(string(o.Obstacle) + " " + string(o.Language) + strings.Join(o.Others, " "))
}
