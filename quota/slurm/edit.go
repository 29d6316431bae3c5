package slurm

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/patch"
)

// Sites keep limits in two kinds of file: what "sacctmgr dump" writes, and slurm.conf for partitions.

// entry is the line of such a file that sets one holder's limits.
type entry struct {
	Holder
	limits     limits
	start, end int // of its text, without any comment
}

var (
	dumpLine  = regexp.MustCompile(`(?im)^[ \t]*(Cluster|Parent|Account|User|QOS)[ \t]*-[ \t]*'?([^':\r\n]+)'?((?:'[^'\n]*'|[^'#\r\n])*)`)
	confLine  = regexp.MustCompile(`(?im)^[ \t]*PartitionName=([^\s#]+)((?:\\\r?\n|[^#\r\n])*)`)
	dumpField = regexp.MustCompile(`:(\w+)=('[^']*'|(?:gres/\w+:[\w.-]+=|\d:\d|[^:\s])*)`)
	confField = regexp.MustCompile(`\s(\w+)=([^\s\\]*)`)
)

// entriesIn leaves out the associations of another cluster. A partition gets what PartitionName=DEFAULT has set above it.
func entriesIn(text, cluster string) (entries []entry) {
	var parent quota.Scope
	isOurs := true
	for _, m := range dumpLine.FindAllStringSubmatchIndex(text, -1) {
		kind, name := HolderKind(strings.ToLower(text[m[2]:m[3]])), strings.TrimSpace(text[m[4]:m[5]])
		e := readEntry(Holder{Kind: kind, Name: name}, limits{}, text, m[6], m[7])
		switch kind {
		case "cluster":
			isOurs = cluster == "" || name == cluster
			e.Holder = accountNamed("root")
		case "parent":
			parent = quota.Scope(name)
		case OfUser:
			e.Account = parent
		default:
		}
		if kind != "parent" && (isOurs || kind == OfQOS) {
			entries = append(entries, e)
		}
	}
	defaults := limits{}
	for _, m := range confLine.FindAllStringSubmatchIndex(text, -1) {
		e := readEntry(Holder{Kind: OfPartition, Name: text[m[2]:m[3]]}, defaults, text, m[4], m[5])
		if strings.EqualFold(e.Name, "DEFAULT") {
			defaults = e.limits
		}
		entries = append(entries, e)
	}
	return entries
}

func readEntry(h Holder, defaults limits, text string, start, end int) entry {
	e := entry{h, limits{}, start, start + len(strings.TrimRight(text[start:end], " \t"))}
	maps.Copy(e.limits, defaults)
	for _, field := range e.fieldPattern().FindAllStringSubmatch(text[e.start:e.end], -1) {
		written := strings.Trim(field[2], `'"`)
		if k := ruleNamed(field[1]); k.Rule != "" {
			delete(e.limits, Key{k.Rule, k.only})
			e.limits.read(k, written, nil)
		} else if strings.EqualFold(field[1], "Partition") {
			e.Partition = written
		}
	}
	return e
}

func (e entry) fieldPattern() *regexp.Regexp {
	if e.Kind == OfPartition {
		return confField
	}
	return dumpField
}

// set gives the text with a change made in the entry. It never deletes a limit, as "sacctmgr load" would then keep it.
func (e entry) set(text string, change quota.Change) string {
	written := value(change)
	if change.Resource == Minutes && e.Kind != OfPartition && change.New != quota.NoLimit {
		written = literal(Minutes, change.New) // a dump's fields end at a colon
	}
	tres := tresIn(change)
	if tres != "" {
		written = tres + "=" + written
	}
	for _, m := range slices.Backward(e.fieldPattern().FindAllStringSubmatchIndex(text[e.start:e.end], -1)) {
		if ruleNamed(text[e.start+m[2]:e.start+m[3]]).Rule != change.Rule {
			continue
		}
		start, end := e.start+m[4], e.start+m[5]
		if end-start > 1 && strings.ContainsAny(text[start:start+1], `'"`) {
			start, end = start+1, end-1
		}
		items := strings.Split(text[start:end], ",")
		if i := slices.IndexFunc(items, func(item string) bool { return tres == "" || strings.HasPrefix(strings.ToLower(item), tres+"=") }); i >= 0 {
			items[i] = written
		} else {
			items = append(items, written)
		}
		return text[:start] + strings.Trim(strings.Join(items, ","), ",") + text[end:]
	}
	separator := ":"
	if e.Kind == OfPartition {
		separator = " "
	}
	return text[:e.end] + separator + string(change.Rule) + "=" + written + text[e.end:]
}

// Patch is a draft whose effect has been proved.
type Patch struct {
	*patch.Draft
	Edits []patch.Edit
	// Before has the value and the file of each limit that the repository set, by the Target of its change.
	Before map[string]Found
}

// Found is a limit's value in a file.
type Found struct {
	Amount quota.Amount
	File   string
}

// Edit makes changes in the one file that has each one's holder. pathOf gives the file or the folder in which to look.
func (c *Cluster) Edit(repository *patch.Repository, changes []quota.Change, pathOf func(quota.Scope) string) (Patch, error) {
	p := Patch{Draft: repository.Draft(), Before: map[string]Found{}}
	for _, change := range changes {
		names, err := filesAt(repository, pathOf(change.Scope))
		if err != nil {
			return p, err
		}
		if err := c.edit(&p, names, pathOf(change.Scope), change); err != nil {
			return p, err
		}
	}
	return p, nil
}

func filesAt(repository *patch.Repository, where string) (names []string, err error) {
	if !repository.HasFolder(where) {
		return []string{where}, nil
	}
	entries := slices.DeleteFunc(slices.Clone(repository.Below(where)), func(e patch.Entry) bool {
		return e.Link || !slices.Contains([]string{"", ".conf", ".cfg", ".dump", ".txt"}, path.Ext(e.Path))
	})
	if err = repository.Load(entries); errors.Is(err, patch.ErrTooMany) || repository.Partial {
		err = &patch.UnpatchableError{Obstacle: patch.Unsurveyed}
	}
	for _, e := range entries {
		names = append(names, e.Path)
	}
	return names, err
}

var clusterName = regexp.MustCompile(`(?im)^[ \t]*ClusterName=(\S+)`)

func (c *Cluster) edit(p *Patch, names []string, where string, change quota.Change) error {
	h, key := holderOf(change), Key{change.Rule, change.Resource}
	var files []string
	var own entry
	for _, name := range names {
		text, _ := p.Text(name)
		if m := clusterName.FindSubmatch(text); m != nil && c.Name != "" && !strings.EqualFold(string(m[1]), c.Name) {
			continue
		}
		for _, e := range entriesIn(string(text), c.Name) {
			if e.Holder == h {
				files, own = append(files, name), e
			}
		}
	}
	label := fmt.Sprintf("%s of %s", strings.TrimSpace(string(change.Rule)+" "+tresIn(change)), h)
	switch {
	case len(files) > 1:
		return &patch.UnpatchableError{Obstacle: patch.Ambiguous, Name: label, Others: files[:min(len(files), 3)]}
	case len(files) == 0 && p.HasFolder(where):
		return &patch.UnpatchableError{Obstacle: patch.NotFound, Name: label, File: where}
	case len(files) == 0:
		return &patch.UnpatchableError{Obstacle: patch.Absent, Name: label, File: where}
	}
	file, err := p.OpenPlain(files[0])
	if err != nil {
		return err
	}
	before := string(file.Text())
	if strings.Contains(before, "{{") || strings.Contains(before, "<%") {
		return &patch.UnpatchableError{Obstacle: patch.Generated, File: files[0]}
	}
	old, isSet := own.limits[key]
	if isSet || h.Kind != OfUser { // a user may have it from an account
		p.Before[change.Target()] = Found{own.limits.amountOf(key), files[0]}
	}
	if own.limits.amountOf(key) == change.New {
		return nil
	}
	after := own.set(before, change)
	file.Rewrite([]byte(after))
	edit := patch.Edit{Name: label, New: value(change)}
	if isSet {
		edit.Old = value(Limit{Holder: h, Key: key}.To(old))
	}
	p.Edits = append(p.Edits, edit)
	wanted := patch.Effect{effectKey(h, key): ""}
	if change.New != quota.NoLimit {
		wanted[effectKey(h, key)] = fmt.Sprint(change.New)
	}
	return patch.InFile(files[0], patch.Prove(c.effectOf(before), c.effectOf(after), wanted))
}

func (l limits) amountOf(key Key) quota.Amount {
	if amount, isSet := l[key]; isSet {
		return amount
	}
	return quota.NoLimit
}

func effectKey(h Holder, key Key) patch.Limit {
	return patch.Limit{Scope: h.Scope(), Name: fmt.Sprintf("%s %s of %s", key.Rule, key.Resource, h)}
}

func (c *Cluster) effectOf(text string) patch.Effect {
	effect := patch.Effect{}
	for _, e := range entriesIn(text, c.Name) {
		for key, amount := range e.limits {
			effect[effectKey(e.Holder, key)] = fmt.Sprint(amount)
		}
	}
	return effect
}
