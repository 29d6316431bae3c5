package condor

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/quotabot/quotabot/fixtures/repofake"
	"github.com/quotabot/quotabot/quota/patch"
)

func TestASettingIsPatchedOnlyWhereThatHasItsEffect(t *testing.T) {
	const own, at = "config.d/20-own.conf", "A_LIMIT = 4\n # at: /etc/condor/"
	type files = repofake.Files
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
		"a later file beside it":       {files{own: "A_LIMIT = 4", "config.d/90-z.conf": "A_LIMIT = 4"}, "A_LIMIT = 4", "config.d/90-z.conf: A_LIMIT = 8"},
		"the local file above it":      {files{own: "A_LIMIT = 4", "condor_config.local": "A_LIMIT = 4"}, "A_LIMIT = 4", "condor_config.local: A_LIMIT = 8"},
		"an included file":             {files{own: "include : $(ETC)/z.inc", "more/z.inc": "A_LIMIT = 4"}, at + "z.inc, line 1", ""},
		"used in an included file":     {files{own: "A_LIMIT = 4\ninclude : z.inc", "z.inc": "B = $(A_LIMIT)"}, "A_LIMIT = 4", "referenced B"},
		"a later link":                 {files{own: "A_LIMIT = 4", "config.d/90-z.conf": "->../site/a", "site/a": "->b", "site/b": "A_LIMIT = 4"}, "A_LIMIT = 4", "overridden 90-z.conf"},
		"an earlier link":              {files{own: "A_LIMIT = 4", "config.d/10-a.conf": "->../site/a", "site/a": "A_LIMIT = 4"}, "A_LIMIT = 4", ""},
		"a link to itself":             {files{own: "A_LIMIT = 4", "config.d/90-z.conf": "->20-own.conf"}, "A_LIMIT = 4", ""},
		"included later":               {files{own: "A_LIMIT = 4", "config.d/90-z.conf": "include : ../a", "a": "include ifexist : $(ETC)/b", "site/b": "A_LIMIT = 4"}, "A_LIMIT = 4", "overridden 90-z.conf"},
		"a loop of includes":           {files{own: "A_LIMIT = 4", "config.d/90-z.conf": "include : 90-z.conf"}, "A_LIMIT = 4", ""},
		"a later text file":            {files{own: "A_LIMIT = 4", "config.d/90-z.txt": "A_LIMIT = 4"}, "A_LIMIT = 4", "config.d/90-z.txt: A_LIMIT = 8"},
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
		var read, live Config
		read.Add(c.live)
		live.Add(read.String()) // as a snapshot keeps it
		if got := outcomeOf(c.files, own, Task{Live: live, Changes: live.set("A_LIMIT", "8")}); got != c.want {
			t.Errorf("%s: got %q; want %q", name, got, c.want)
		}
	}
}

// outcomeOf is the obstacle, or else the edited lines of any other file than the named one.
func outcomeOf(files repofake.Files, name string, task Task) string {
	draft := files.Repository().Draft()
	var err error
	if name == "." {
		name, err = task.FindFile(draft.Repository, ".")
	}
	if err == nil {
		var check Check
		if _, check, err = task.Edit(draft, name); err == nil {
			err = check(task.Changes[0], nil, nil)
		}
	}
	if o, is := errors.AsType[*patch.UnpatchableError](err); is {
		return strings.TrimSpace(string(o.Obstacle) + " " + string(o.Language) + strings.Join(o.Others, " "))
	}
	if changed := draft.Changed(); err == nil && (len(changed) == 0 || slices.Equal(changed, []string{"config.d/20-own.conf"})) {
		return ""
	}
	return repofake.Summary(draft)
}

func TestSettingsAreFoundAndPatchedWhereverTheyAreKept(t *testing.T) {
	const live = "GROUP_QUOTA_group_a = 4\nGROUP_QUOTA_group_b = 4\nCLAIM_WORKLIFE = 1200"
	const hiera = "htcondor::accounting_groups:\n  a:\n    static_quota: 4\n  b: {static_quota: 4}\n"
	type files = repofake.Files
	for name, c := range map[string]struct {
		files            files
		path, knob, want string
	}{
		"an alias":              {files{"g.conf": "GROUP_QUOTA_group_a = 4\nGROUP_QUOTA_group_b = $(GROUP_QUOTA_group_a)"}, ".", "", "g.conf: GROUP_QUOTA_group_a = 8 | GROUP_QUOTA_group_b = 4"},
		"a sum":                 {files{"g.conf": "GROUP_QUOTA_group_a = 4\nGROUP_QUOTA_group_b = 8 - $(GROUP_QUOTA_group_a)"}, ".", "", "referenced GROUP_QUOTA_group_b"},
		"two pools":             {files{"x/g.conf": "GROUP_QUOTA_group_a = 4", "y/g.conf": "GROUP_QUOTA_group_a = 4"}, ".", "", "ambiguous x/g.conf y/g.conf"},
		"the live pool":         {files{"x/g.conf": "GROUP_QUOTA_group_a = 2", "y/g.conf": "GROUP_QUOTA_group_a = 4"}, ".", "", "y/g.conf: GROUP_QUOTA_group_a = 8"},
		"nowhere":               {files{"README": "Nothing here."}, ".", "", "not-found"},
		"Hiera":                 {files{"data/common.yaml": hiera}, ".", "", "data/common.yaml: static_quota: 8"},
		"a node's Hiera":        {files{"data/common.yaml": hiera, "data/nodes/cm.yaml": hiera}, "data/common.yaml", "", "overridden data/nodes/cm.yaml"},
		"above the common":      {files{"data/common.yaml": hiera, "data/nodes/cm.yaml": hiera}, "data/nodes/cm.yaml", "", "data/nodes/cm.yaml: static_quota: 8"},
		"Hiera out of step":     {files{"h.yaml": strings.Replace(hiera, "4", "2", 1)}, "h.yaml", "", "differs"},
		"a new knob":            {files{"h.yaml": "htcondor::custom_knobs:\n  X: 1\n"}, "h.yaml", "NEW_LIMIT", "h.yaml: NEW_LIMIT: 8"},
		"no place":              {files{"h.yaml": hiera}, "h.yaml", "NEW_LIMIT", "absent"},
		"found by its template": {files{"group_vars/all": "life: 1200\n", "condor.j2": "CLAIM_WORKLIFE = {{ life }}\n"}, ".", "CLAIM_WORKLIFE", "group_vars/all: life: 8"},
		"in another variable":   {files{"group_vars/all": "htcondor_claim_worklife: 1200\nother: '{{ 2 * htcondor_claim_worklife }}'\n"}, ".", "CLAIM_WORKLIFE", "shared"},
		"Ansible":               {files{"group_vars/all": "htcondor_claim_worklife: 1200\n"}, ".", "CLAIM_WORKLIFE", "group_vars/all: htcondor_claim_worklife: 8"},
		"by its template":       {files{"v.yml": "life: 1200\n", "condor.j2": "CLAIM_WORKLIFE = {{ life }}\n"}, "v.yml", "CLAIM_WORKLIFE", "v.yml: life: 8"},
		"written twice":         {files{"v.yml": "life: 1200\n", "condor.j2": "CLAIM_WORKLIFE = {{ life }}\nOTHER = {{ life }}\n"}, "v.yml", "CLAIM_WORKLIFE", "tied OTHER"},
		"used in a sum":         {files{"v.yml": "life: 1200\n", "condor.j2": "CLAIM_WORKLIFE = {{ life }}\nOTHER = {{ life * 2 }}\n"}, "v.yml", "CLAIM_WORKLIFE", "shared"},
		"a block of text":       {files{"v.yml": "condor_extra: |\n  # Ours\n  CLAIM_WORKLIFE = 1200\nb: 1\n"}, ".", "CLAIM_WORKLIFE", "v.yml: CLAIM_WORKLIFE = 8"},
		"added to a block":      {files{"v.yml": "condor_extra: |\n  X = 1\nb: 1\n"}, "v.yml", "NEW_LIMIT", "v.yml: NEW_LIMIT = 8"},
	} {
		var config Config
		config.Add(live)
		changes := config.set(Knob(cmp.Or(c.knob, "GROUP_QUOTA_group_a")), "8")
		if got := outcomeOf(c.files, c.path, Task{Live: config, Changes: changes}); got != c.want {
			t.Errorf("%s: got %q; want %q", name, got, c.want)
		}
	}
}
