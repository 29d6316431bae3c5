package layout

import (
	"slices"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/kube"
	"github.com/quotabot/quotabot/quota/patch"
)

// Plan is what a patch is to set.
type Plan struct {
	Changes []quota.Change
	// Carried are earlier changes that are live but not in the file. One of Changes to the same limit beats them.
	Carried []quota.Change
	// Reverts says that the changes take back those of an earlier patch, whose edits were Earlier.
	Reverts bool
	Earlier []patch.Edit
	// EarlierDiff is that patch itself.
	EarlierDiff string
}

// All lists one change for each limit.
func (p Plan) All() []quota.Change { return quota.Override(p.Carried, p.Changes) }

// action is what a file needs for one change.
type action int

const (
	leave action = iota
	write
	remove
)

// inFile is what a file has for a limit.
type inFile struct {
	name   string // as an edit names it
	text   string // empty if it is not set
	amount quota.Amount
}

// actionFor decides what a value needs. One that is neither the old nor the new is overwritten only by a change that
// reverts nothing, and whose layout then has to vouch for it.
func (p Plan) actionFor(change quota.Change, now inFile) (action, error) {
	isSet := now.text != ""
	isOwn := slices.Contains(p.Changes, change)
	reverts := p.Reverts && isOwn
	earlier, wasEdited := p.earlier(now.name)
	wasAdded := reverts && wasEdited && earlier.Old == "" && !earlier.Unmerged
	goes := change.New == quota.NoLimit || wasAdded
	isThird := isSet && now.amount != change.Old && now.amount != change.New
	switch {
	case reverts && isThird:
		return leave, &patch.UnpatchableError{Obstacle: patch.Differs, Name: now.name, InFile: now.text, Live: change.Resource.LimitLiteral(change.Old)}
	case !isSet && goes, isSet && now.amount == change.New:
		return leave, nil
	case goes:
		return remove, nil
	case isSet && change.MetBy(now.amount) && (change.Raises() || !isOwn):
		return leave, nil
	default:
		return write, nil
	}
}

func (p Plan) earlier(name string) (patch.Edit, bool) {
	i := slices.IndexFunc(p.Earlier, func(e patch.Edit) bool { return e.Name == name })
	if i < 0 {
		return patch.Edit{}, false
	}
	return p.Earlier[i], true
}

// editOf notes where the old value is another patch's, since taking the key out again would not bring that back.
func (p Plan) editOf(change quota.Change, now inFile, text string) patch.Edit {
	_, isCarried := quota.ByTarget(p.Carried)[change.Target()]
	return patch.Edit{Name: now.name, Old: now.text, New: text, Unmerged: now.text == "" && isCarried}
}

// editFor gives a quantity its new value, in the text that it had before if it has had that value. It is nil if the
// value needs no edit.
func (p Plan) editFor(change quota.Change, name string, value *patch.Node) (*patch.Edit, error) {
	unit := change.Resource.Unit()
	amount, isQuantity := kube.ParseAmount(change.Resource, value.Text())
	// A small bare number for memory is in some unit of the chart's own.
	inOwnUnit := unit == quota.Bytes && amount > 0 && amount < quota.MiB
	if !value.Null() && (!isQuantity || inOwnUnit) {
		return nil, &patch.UnpatchableError{Obstacle: patch.Generated, Name: name}
	}
	now := inFile{name, value.Text(), amount}
	todo, err := p.actionFor(change, now)
	switch todo {
	case leave:
		return nil, err
	case remove:
		return new(p.editOf(change, now, "")), nil
	}
	text := unit.Literal(change.New)
	earlier, _ := p.earlier(name)
	before, wasSet := kube.ParseAmount(change.Resource, earlier.Old)
	if wasSet && before == change.New {
		text = earlier.Old
	}
	return new(p.editOf(change, now, text)), nil
}

// removeEmpty takes out a mapping that has no key left, and likewise those around it whose paths are at least so long.
func removeEmpty(file *patch.File, path []string, shortest int) error {
	for ; len(path) >= shortest && len(file.Root().Get(path...).Keys()) == 0; path = path[:len(path)-1] {
		if err := file.Remove(path); err != nil {
			return err
		}
	}
	return nil
}

// Scopes lists those that its own changes are to.
func (p Plan) Scopes() (scopes []quota.Scope) {
	for _, change := range p.Changes {
		if !slices.Contains(scopes, change.Scope) {
			scopes = append(scopes, change.Scope)
		}
	}
	return scopes
}

// For is the part of the plan that is for one scope.
func (p Plan) For(scope quota.Scope) Plan {
	isOthers := func(c quota.Change) bool { return c.Scope != scope }
	p.Changes = slices.DeleteFunc(slices.Clone(p.Changes), isOthers)
	p.Carried = slices.DeleteFunc(slices.Clone(p.Carried), isOthers)
	return p
}
