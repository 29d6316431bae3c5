package commands

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/quotabot/quotabot/commands/internal/grammar"
	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/storage"
)

func reviseUsage() notify.Usage {
	return notify.Usage{
		Name: "revise", Arguments: "ID KEY=VALUE... [REASON]", Summary: "Change a request; from a reviewer, that is a counter-offer",
		More: "Settings that you leave out stay, and for=ever takes an end away. A new revision voids any approval. A counter-offer is approved when the requester accepts it, " +
			"and a reviewer has typed or confirmed each of its values. A revision of the bot's own proposal waits for \"approve\". " +
			"With --preview it only shows the revision. To ask a question, use \"comment\".",
		Examples: []string{"revise R3 memory=8Gi", "revise R3 for=7d", "revise R1 caps=split", "revise R1 gpu-1=200"},
	}
}

func reviseCommand() command {
	return command{Usage: reviseUsage(), stores: true, changes: true, run: (*Desk).reviseRequest}
}

func (d *Desk) reviseRequest(ctx context.Context, call Call) (Reply, error) {
	preview := takeOption(&call.typed, "preview")
	line, words, err := lineOnRequest(reviseUsage(), call.typed)
	if err != nil {
		return Reply{}, err
	}
	if preview {
		line.flags = []string{previewFlag}
	}
	r, source, err := d.request(ctx, line.target)
	if err != nil {
		return Reply{}, err
	}
	if source.takesOver(call.Person, r) {
		d.setRequester(&r, call)
	}
	if err := source.mayRevise(call.Person, r); err != nil {
		return Reply{}, err
	}
	words = joinTerm(words, d.now())
	revised := d.revisedValues
	if r.Revision.Sequel.Kind == storage.Extension {
		revised = d.revisedExtension
	}
	next, err := revised(ctx, call, r, &line, words)
	if err != nil {
		return Reply{}, err
	}
	if sameEffect(r.Revision, next) && notify.Task(r.Revision) == notify.Task(next) && r.Revision.Term.Equal(next.Term) {
		return Reply{}, refuse(errNoNewValue, "that changes no value of %s, so it is no revision; to say something about it, write \"comment %s TEXT\"",
			r.ID, r.ID)
	}
	r.Revision = next
	if preview || call.agreedToOther(next) {
		r.State = storage.Proposed
		return d.preview(r, d.viewer(source, call), line), nil
	}
	return d.commit(ctx, call, func(tx *storage.Tx) (Reply, error) {
		if _, err := d.makeWay(tx, r); err != nil {
			return Reply{}, err
		}
		if err := storeRevision(tx, &r); err != nil {
			return Reply{}, err
		}
		return d.shown(r, call), nil
	})
}

// revisedValues gives a line its arguments, and works out the revision that they ask for.
func (d *Desk) revisedValues(ctx context.Context, call Call, r storage.Request, line *typedLine, words []grammar.Word) (storage.Revision, error) {
	f, err := d.findSubjectOf(ctx, call, r)
	if err != nil {
		return storage.Revision{}, err
	}
	w, err := d.changedWish(line, words, f.keySet().withTermKeys())
	if err != nil {
		return storage.Revision{}, err
	}
	all := wish{values: overlay(r.Revision.Settings, w.values, f.Keys(f.viewer.Viewer)), term: r.Revision.Term}
	if w.hasTerm {
		all.term = w.term
	}
	next, err := d.revision(ctx, r, f.state, f.Subject, all, reasonAfter(r, call.Person, *line))
	if err != nil {
		return storage.Revision{}, err
	}
	typedAll := spellsOut(f.Subject, w.values, next.Changes) && (w.hasTerm || all.term.IsZero())
	sign(&next, r, d.approvalBy(call), *line, typedAll)
	if err := f.viewer.mayRequest(next, all.values); err != nil {
		return storage.Revision{}, err
	}
	return next, line.checkAgainst(next, r.Revision.Changes)
}

// changedWish gives a line its arguments, which must have a setting.
func (d *Desk) changedWish(line *typedLine, words []grammar.Word, keys keySet) (w wish, err error) {
	line.arguments, err = parseArguments(words, keys)
	if err != nil {
		return w, err
	}
	if err := line.checkAsking(keys); err != nil {
		return w, err
	}
	if len(line.settings) == 0 && len(line.reason) == 0 {
		return w, unclear(notify.NoValue, "", line.asHelp())
	}
	if len(line.settings) == 0 {
		return w, unclear(notify.NoValue, "", line.asComment())
	}
	return wishIn(line.settings, d.now())
}

// revisedExtension is revisedValues for an extension, of which only the end can change.
func (d *Desk) revisedExtension(ctx context.Context, call Call, r storage.Request, line *typedLine, words []grammar.Word) (storage.Revision, error) {
	earlier, state, err := d.requestToFollowUp(ctx, call, r.Revision.Sequel.Of.String())
	if err != nil {
		return storage.Revision{}, err
	}
	w, err := d.onlyTerm(line, words)
	if err != nil {
		return storage.Revision{}, err
	}
	next, err := d.extension(ctx, r, state, earlier, w.term, reasonAfter(r, call.Person, *line))
	sign(&next, r, d.approvalBy(call), *line, true)
	return next, err
}

// reasonAfter is a request's reason once a line has revised it. Only the requester's words replace it.
func reasonAfter(r storage.Request, author storage.Person, line typedLine) string {
	if r.IsRequester(author) {
		return cmp.Or(stored(line.reason), r.Revision.Reason)
	}
	return r.Revision.Reason
}

// sign makes a revision the next of a request, and says whose word its values have.
func sign(next *storage.Revision, r storage.Request, word storage.Approval, line typedLine, typedEveryValue bool) {
	author := word.Person
	next.Number = r.Revision.Number + 1
	next.Author = author
	next.Task = r.Revision.Task
	if r.IsRequester(author) {
		return
	}
	next.Remark = stored(line.reason)
	next.CounterOffer = r.Requester != ""
	if next.CounterOffer && typedEveryValue {
		next.ConfirmedBy = author
		next.Approvals = []storage.Approval{word}
	}
}

// findSubjectOf reads a request's source, and finds in it what the request is about.
func (d *Desk) findSubjectOf(ctx context.Context, call Call, r storage.Request) (found, error) {
	source := d.sourceOf(r)
	state, err := d.openWithHistory(ctx, source)
	if err != nil {
		return found{}, err
	}
	state = platform.WithLatestErrors(ctx, state, r.Revision.Subject)
	about, exists := subjectOf(state, r.Revision)
	if !exists {
		return found{}, fmt.Errorf("%s is no longer there; cancel %s and make a new request", r.Revision.Subject, r.ID)
	}
	return found{Subject: about, state: state, viewer: d.viewer(source, call)}, nil
}

// subjectOf finds what a request is about. A job that has been deleted leaves its scope.
func subjectOf(state platform.State, rev storage.Revision) (platform.Subject, bool) {
	names := []string{rev.Subject}
	if finder, findsScopes := state.(platform.ScopeFinder); findsScopes {
		names = append(names, finder.NameOfScope(rev.Scope))
	}
	for _, name := range names {
		subjects := state.Subjects(name)
		if len(subjects) == 1 && exists(subjects[0]) {
			return subjects[0], true
		}
	}
	return nil, false
}

func exists(s platform.Subject) bool {
	remembered, mayBeGone := s.(platform.Remembered)
	return !mayBeGone || remembered.Exists()
}

// overlay puts new settings after the old ones that they do not replace. Some keys start the request afresh.
func overlay(old, changed platform.Settings, keys platform.Keys) platform.Settings {
	if slices.ContainsFunc(changed, func(s storage.Argument) bool { return slices.Contains(keys.Afresh, s.Key) }) {
		return changed
	}
	kept := slices.DeleteFunc(slices.Clone(old), func(s storage.Argument) bool {
		_, replaced := changed.Get(s.Key)
		return replaced
	})
	return append(kept, changed...)
}

// storeRevision puts a request back in review, which voids any approval.
func storeRevision(tx *storage.Tx, r *storage.Request) error {
	if err := mustBeIdle(tx, *r); err != nil {
		return err
	}
	now, err := tx.Request(r.ID)
	if err != nil {
		return err
	}
	if now.Delivery.Begun() != r.Delivery.Begun() {
		return fmt.Errorf("%w; read it again with \"show %s\"", storage.ErrChanged, r.ID)
	}
	r.State = storage.Proposed
	return advance(tx, r, storage.Step{Person: r.Revision.Author, Action: storage.Revised})
}
