package layout

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/kube"
	"github.com/quotabot/quotabot/quota/patch"
)

// The limits of the search for one scope's edits.
const (
	patience  = 7 * time.Second
	mostTries = 60 // for one value
)

// Task is what a patch is to do for one scope.
type Task struct {
	Scope quota.Scope
	Plan  Plan
	// Paths are the files or folders that the configuration names for the scope, or else ".".
	Paths []string
	// Values says where the first of those has each limit. It may be nil.
	Values ValuePaths
}

// Patch is a draft whose effect has been proved.
type Patch struct {
	*patch.Draft
	Edits  []patch.Edit
	Method patch.Method
	// Before has what the repository gave, by the Target of each change.
	Before map[string]Found

	wanted patch.Effect
}

// Found is a limit's value, and the file that stands for its deployment.
type Found struct {
	Amount quota.Amount
	Place  string
}

// NewPatch starts from a draft, in whose files so far no deployment has a part.
func NewPatch(draft *patch.Draft) *Patch {
	return &Patch{Draft: draft, Before: map[string]Found{}, wanted: patch.Effect{}}
}

// search is the work on one task.
type search struct {
	job
	patch  *Patch
	own    patch.Effect // what the task wants
	places []*deployment
	wishes map[*deployment][]wish
}

// Edit adds a task's edits to a patch. An *UnpatchableError says why there are none that can be proved.
func (x *Index) Edit(ctx context.Context, p *Patch, task Task) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	s := &search{job: job{x, task, p.Draft}, patch: p, own: patch.Effect{}, wishes: map[*deployment][]wish{}}
	if err := s.gatherWishes(ctx); err != nil {
		return err
	}
	earlier := p.Changed()
	if len(s.places) == 0 || s.takeBack(ctx) || s.moveTier(ctx) {
		return s.checkSurveyed(earlier)
	}
	for _, d := range s.places {
		if err := s.meetWishes(ctx, d); err != nil {
			return err
		}
	}
	if _, err := s.prove(ctx, s.draft, true); err != nil {
		return err
	}
	return s.checkSurveyed(earlier)
}

// gatherWishes finds the source of each limit, and what has to come out of it.
func (s *search) gatherWishes(ctx context.Context) error {
	f := &finder{job: s.job, outputs: map[*deployment]output{}}
	byObject := map[objectID][]wish{}
	for _, change := range s.Plan.All() {
		from, err := f.sourceOf(ctx, change)
		if err != nil {
			return err
		}
		if from.unprovable != nil {
			return from.unprovable
		}
		if amount, isSet := kube.ParseAmount(change.Resource, lineOf(change).valueIn(from.object.Node).Text()); isSet {
			s.patch.Before[change.Target()] = Found{amount, from.place}
		}
		wishes, err := s.Plan.wishesFor(change, from.object)
		if err != nil {
			return patch.InFile(from.place, err)
		}
		if len(wishes) > 0 && from.object.ignored.Has(string(change.Resource)) {
			return &patch.UnpatchableError{Obstacle: patch.Overridden, File: from.place, Name: LimitName(change), Others: []string{"ignore_changes"}}
		}
		if len(wishes) > 0 && s.wishes[from.deployment] == nil {
			s.places = append(s.places, from.deployment)
		}
		s.wishes[from.deployment] = append(s.wishes[from.deployment], wishes...)
		byObject[from.object.objectID] = append(byObject[from.object.objectID], wishes...)
		maps.Copy(s.own, from.object.wanted(from.place, byObject[from.object.objectID]))
		for _, w := range wishes {
			s.patch.Edits = append(s.patch.Edits, w.Edit)
		}
		if s.patch.Method == "" || s.patch.Method == patch.ByReading {
			s.patch.Method = from.method
		}
	}
	maps.Copy(s.patch.wanted, s.own)
	return nil
}

// takeBack makes the opposite of the earlier patch, which leaves the repository as if that had never been.
func (s *search) takeBack(ctx context.Context) bool {
	trial := s.draft.Copy()
	if !s.Plan.Reverts || !trial.TakeBack(s.Plan.EarlierDiff) {
		return false
	}
	return s.keepIfProved(ctx, trial)
}

func (s *search) moveTier(ctx context.Context) bool {
	tiers, hasTiers := s.places[0].layout.(tiered)
	if !hasTiers || len(s.places) > 1 {
		return false
	}
	moves := tiers.moves(s.job, s.wishes[s.places[0]])
	for _, m := range moves[:min(len(moves), mostTries)] {
		trial := s.draft.Copy()
		if m.edit(trial) == nil && s.keepIfProved(ctx, trial) {
			s.patch.Edits = append(s.patch.Edits, patch.Edit{Name: "the tier", Old: m.from, New: m.to})
			return true
		}
	}
	return false
}

func (s *search) keepIfProved(ctx context.Context, trial *patch.Draft) bool {
	if _, err := s.prove(ctx, trial, true); err != nil {
		return false
	}
	s.keep(trial)
	return true
}

func (s *search) keep(trial *patch.Draft) { s.draft, s.patch.Draft = trial, trial }

// meetWishes takes them one at a time, since each may be set in another place.
func (s *search) meetWishes(ctx context.Context, d *deployment) error {
	var now *output
	for _, w := range s.wishes[d] {
		if now != nil {
			if w.isMetBy(*now) {
				continue
			}
			w.object, _ = now.get(w.object.objectID)
		}
		edits := d.edits(s.job, w)
		if adder, grows := d.layout.(growing); grows && w.object.Node == nil {
			edits = adder.additions(s.job, s.firstQuota(w.object.objectID))
		}
		out, err := s.firstThatMeets(ctx, d, w, edits)
		if err != nil {
			return patch.InFile(d.place, err)
		}
		now = &out
	}
	return nil
}

func (s *search) firstQuota(id objectID) patch.Value {
	return quotaManifest(slices.DeleteFunc(s.Plan.All(), func(c quota.Change) bool { return objectOf(c) != id }))
}

func (w wish) isMetBy(out output) bool {
	o, _ := out.get(w.object.objectID)
	return w.isSameAmount(w.valueIn(o.Node).Text(), w.New)
}

// firstThatMeets keeps the first edit that meets a wish and does no harm, and returns what the deployment then gives.
func (s *search) firstThatMeets(ctx context.Context, d *deployment, w wish, edits []edit) (output, error) {
	var harm, failure error
	for _, try := range edits[:min(len(edits), mostTries)] {
		trial := s.draft.Copy()
		if err := try(trial); err != nil {
			failure = cmp.Or(failure, err)
			continue
		}
		outputs, err := s.prove(ctx, trial, false)
		switch {
		case ctx.Err() != nil:
			return output{}, &patch.UnpatchableError{Obstacle: patch.TooLarge}
		case !w.isMetBy(outputs[d]) || outputs[d].objects == nil && err != nil:
		case err == nil:
			s.keep(trial)
			return outputs[d], nil
		default:
			harm = cmp.Or(harm, named(err, w))
		}
	}
	return output{}, cmp.Or(harm, failure, error(&patch.UnpatchableError{Obstacle: patch.Ineffective, Name: w.Name}))
}

func named(err error, w wish) error {
	if obstacle, is := errors.AsType[*patch.UnpatchableError](err); is && obstacle.Obstacle == patch.Tied {
		obstacle.Name = w.Name
	}
	return err
}

// prove renders, before a draft and after it, the deployments that the task is for and all others that read a changed
// file. It returns what those give afterwards, up to the first that is not as wanted.
func (s *search) prove(ctx context.Context, trial *patch.Draft, isFinished bool) (map[*deployment]output, error) {
	deployments := slices.Clone(s.places)
	for _, name := range trial.Changed() {
		deployments = append(deployments, s.readers[name]...)
	}
	outputs := map[*deployment]output{}
	carriersChanged := 0
	for _, d := range deployments {
		if _, isDone := outputs[d]; isDone {
			continue
		}
		before, after, err := s.compare(ctx, d, trial)
		if err != nil {
			return outputs, err
		}
		outputs[d] = after
		if err := after.checkFaults(before); err != nil {
			return outputs, err
		}
		if err := s.judge(d, before, after, isFinished); err != nil {
			return outputs, err
		}
		if before.carriers() != after.carriers() {
			carriersChanged++
		}
	}
	if carriersChanged > 1 { // several clusters get the object that describes the deployment
		return outputs, &patch.UnpatchableError{Obstacle: patch.SharedFile}
	}
	return outputs, nil
}

func (s *search) compare(ctx context.Context, d *deployment, trial *patch.Draft) (before, after output, err error) {
	before, err = d.give(ctx, view{trial, false, s.subject()})
	if err != nil {
		return before, after, err
	}
	after, err = d.give(ctx, view{trial, true, s.subject()})
	var known []objectID
	for _, o := range before.objects {
		known = append(known, o.objectID)
	}
	for _, w := range s.wishes[d] {
		known = append(known, w.object.objectID)
	}
	return before, after.namedAs(known), err
}

// judge lets the edits for other scopes of the same patch through.
func (s *search) judge(d *deployment, before, after output, isFinished bool) error {
	was, now := before.effect(d.place), after.effect(d.place)
	wanted := maps.Clone(s.patch.wanted)
	maps.DeleteFunc(wanted, func(limit patch.Limit, value string) bool {
		_, isOwn := s.own[limit]
		return limit.Place != d.place || !isOwn && now[limit] != value
	})
	if isFinished {
		return patch.Prove(was, now, wanted)
	}
	return patch.CheckHarmless(was, now, wanted)
}

// checkSurveyed is for a repository of which only a part was read. Anything in the rest may take in a file that is
// not plainly the scope's own, or be what the cluster really has.
func (s *search) checkSurveyed(earlier []string) error {
	for _, name := range s.draft.Changed() {
		isSafe := s.Paths[0] != "." && (mentions(name, quota.Scope(s.subject().Name)) || name == s.Paths[0] && s.has(name, s.subject().Name))
		if !s.isWhole && !isSafe && !slices.Contains(earlier, name) {
			return &patch.UnpatchableError{Obstacle: patch.Unsurveyed, File: name}
		}
	}
	return nil
}
