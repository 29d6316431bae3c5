package commands

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/storage"
)

func reviseCommand() command {
	usage := notify.Usage{
		Name: "revise", Arguments: "ID KEY=VALUE... [REASON]", Summary: "Change a request; from a reviewer, that is a counter-offer",
		More: "Settings that you leave out stay. A new revision voids any approval. A counter-offer is approved when the requester accepts it, " +
			"and at once where the bot proposed the request.",
		Examples: []string{"revise R3 memory=8Gi", "revise R1 caps=split", "revise R1 gpu-1=200"},
	}
	return command{Usage: usage, stores: true, changes: true, run: func(d *Desk, ctx context.Context, call Call) (Reply, error) {
		if len(call.Words) < 2 {
			return Reply{}, misuse(usage, "name a request and what to change")
		}
		r, source, err := d.request(ctx, call.Words[0])
		if err == nil {
			err = source.mayRevise(call.Person, r)
		}
		if err != nil {
			return Reply{}, err
		}
		p, err := d.open(ctx, source, true)
		if err != nil {
			return Reply{}, err
		}
		subject, exists := subjectOf(p, r.Revision)
		if !exists {
			return Reply{}, fmt.Errorf("%s is no longer there; cancel %s and make a new request", r.Revision.Subject, r.ID)
		}
		s, reason, err := parseSettings(call.Words[1:], subject.keys())
		if err != nil {
			return Reply{}, err
		}
		remark := ""
		if r.Requester != "" && r.Requester != call.Person { // the requester's reason stays theirs
			remark, reason = reason, ""
		}
		next, err := d.revision(ctx, p, subject, overlay(r.Revision.Settings, s), cmp.Or(reason, r.Revision.Reason))
		if next.Remark = remark; err == nil {
			err = source.mayRequest(call.Person, next)
		}
		if source.takesOver(call.Person, r) {
			r.Requester, r.Place = call.Person, call.Place.Lasting()
		}
		if err != nil {
			return Reply{}, err
		}
		return d.commit(ctx, call, func(tx *storage.Tx) (Reply, error) {
			if err := revise(tx, &r, next, call.Person); err != nil {
				return Reply{}, err
			}
			return d.shown(r, call), nil
		})
	}}
}

// subjectOf finds what a request is about. A job that has been deleted leaves its namespace or its group.
func subjectOf(p platform, rev storage.Revision) (subject, bool) {
	for _, name := range []string{rev.Subject, "namespace/" + string(rev.Scope), "group/" + string(rev.Scope)} {
		if subjects := p.find(name); len(subjects) == 1 && subjects[0].exists() {
			return subjects[0], true
		}
	}
	return nil, false
}

// overlay puts new settings after the old ones that they do not replace. Some keys start the request afresh.
func overlay(old, changed settings) settings {
	afresh := slices.ContainsFunc(changed, func(s storage.Setting) bool {
		return slices.Contains([]string{"caps", "cores", fixKey, "limit", "machines", "max", "maxCapacity"}, s.Key)
	})
	kept := slices.DeleteFunc(slices.Clone(old), func(s storage.Setting) bool {
		_, replaced := changed.get(s.Key)
		return afresh || replaced
	})
	return append(kept, changed...)
}
