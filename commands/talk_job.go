package commands

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/quotabot/quotabot/commands/internal/grammar"
	"github.com/quotabot/quotabot/commands/internal/sentence"
	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/notify/answer"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/storage"
)

// aboutJob answers a question about a job or a pool: the one that is named, the thread's, or the asker's own.
func (t *turn) aboutJob(ctx context.Context, m sentence.Meaning) (Reply, error) {
	if m.Intent == sentence.WhatToDo && !m.Named && t.awaitsRequest(ctx, m) {
		m.Intent = sentence.RequestState
		return t.aboutRequest(ctx, m)
	}
	wantsOwn := m.Mine && !m.Named && !t.world(ctx).IsJob(m.Name)
	if m.Name != "" && !wantsOwn {
		return t.aboutNamedJob(ctx, m)
	}
	mine, err := t.myScopes(ctx)
	if err != nil {
		return Reply{}, err
	}
	m.Name = ""
	if len(mine) == 0 && m.Mine {
		return t.ask(whoseScope, m, notify.WhichIsYours())
	}
	if len(mine) == 0 {
		return t.askWhich(m, nil)
	}
	stuck := t.stuckJobs(ctx, mine)
	if len(stuck) == 0 && m.Intent != sentence.Largest {
		reply, err := t.statusOfMine(ctx, m, mine)
		seesJobs := !slices.ContainsFunc(mine, func(own ownScope) bool { return !own.viewer.MayLookInto(own.scope) })
		reply.Message = notify.NoneWaits(namesOf(mine), seesJobs).Then(reply.Message)
		return reply, err
	}
	candidates := slices.Concat(stuck, namesOf(mine))
	m.Name = candidates[0]
	if len(stuck) > 1 {
		m.Others = stuck[1:]
	}
	return t.aboutNamedJob(ctx, m)
}

// awaitsRequest reports whether the thread's request is all that there is to do. Once it is live, a job has its size to be set.
func (t *turn) awaitsRequest(ctx context.Context, m sentence.Meaning) bool {
	if !t.before.OnRequest {
		return false
	}
	r, _, err := t.request(ctx, t.before.Request.String())
	return err == nil && (m.InAll || t.before.Last.InAll || r.State == storage.Proposed)
}

func (t *turn) aboutNamedJob(ctx context.Context, m sentence.Meaning) (Reply, error) {
	last := t.before.Last
	if m.Intent == sentence.Why && !m.Named && !m.Mine && last.Intent == sentence.Why { // "but why?"
		m.Intent = sentence.Details
	}
	reply, err := t.jobAnswer(ctx, m)
	if err != nil {
		return Reply{}, err
	}
	if m.Intent != sentence.Simpler && m.Intent != sentence.WhatToDo && m.Intent != sentence.Details && m.Intent != sentence.Watch {
		t.talk.Last = m
	}
	t.talk.Choices = m.Others
	reply.Message = reply.Message.Then(notify.OthersToAsk(m.Others))
	return reply, nil
}

func (t *turn) jobAnswer(ctx context.Context, m sentence.Meaning) (Reply, error) {
	switch m.Intent {
	case sentence.Why:
		return t.takeAs(ctx, "why", m.Name)
	case sentence.Watch:
		return t.run(ctx, "watch", m.Name)
	case sentence.StopWatch:
		return t.run(ctx, "watch", m.Name, "stop")
	case sentence.Details:
		return t.details(ctx, m)
	case sentence.Largest:
		return t.largest(ctx, m)
	}
	if !m.IsEmpty() && m.Intent != sentence.QuotaHelps { // it is about the size that was last tried
		return t.aboutSize(ctx, m)
	}
	reply, err := t.run(ctx, "why", m.Name)
	diagnosis, isDiagnosis := reply.Report.(answer.Diagnosis)
	if err != nil || !isDiagnosis {
		return reply, err
	}
	why := answer.Diagnosed{Name: m.Name, Message: reply.Message, Diagnosis: diagnosis, Remedies: t.talk.Remedies}
	switch m.Intent {
	case sentence.QuotaHelps:
		reply.Message = why.WouldQuotaHelp()
	case sentence.When:
		reply.Message = why.When()
	case sentence.WhatToDo:
		reply.Message = why.WhatToDo()
	default:
		reply.Message = why.InShort()
	}
	reply.Message = reply.Message.WithShortcuts(Words)
	return reply, nil
}

// details gives the sums of the last answer.
func (t *turn) details(ctx context.Context, m sentence.Meaning) (Reply, error) {
	last := t.before.Last
	words := []string{"why", m.Name}
	if last.Name == m.Name && last.Intent == sentence.Status {
		words[0] = "status"
	}
	if last.Name == m.Name && (last.Intent == sentence.Size || last.Intent == sentence.Largest) {
		settings, _, err := t.settingsFor(ctx, m)
		if err != nil {
			return Reply{}, err
		}
		words = slices.Concat([]string{"suggest", m.Name}, settings)
	}
	return t.takeAs(ctx, append(words, "details")...)
}

// largest gives the largest size of a job that would start, or for anything else the safe size or cap.
func (t *turn) largest(ctx context.Context, m sentence.Meaning) (Reply, error) {
	if !t.world(ctx).IsJob(m.Name) {
		return t.takeAs(ctx, "suggest", m.Name)
	}
	reply, err := t.run(ctx, "why", m.Name)
	diagnosis, _ := reply.Report.(answer.Diagnosis)
	why := answer.Diagnosed{Name: m.Name, Message: reply.Message, Diagnosis: diagnosis, Remedies: t.talk.Remedies}
	largest, known := why.Largest(cmp.Or(resourceAmong(m.About, slices.Sorted(maps.Keys(diagnosis.LargestNow))), quota.Memory))
	if err != nil || !known {
		return t.takeAs(ctx, "suggest", m.Name)
	}
	reply.Message = largest.WithShortcuts(Words)
	return reply, nil
}

// aboutSize answers "when?", "what do I type?" and "in short?" for a size that has been tried.
func (t *turn) aboutSize(ctx context.Context, m sentence.Meaning) (Reply, error) {
	settings, f, err := t.settingsFor(ctx, m)
	if err != nil {
		return Reply{}, err
	}
	if m.InAll {
		return t.showChange(ctx, slices.Concat([]string{"request", m.Name}, settings))
	}
	reply, err := t.run(ctx, slices.Concat([]string{"suggest", m.Name}, settings)...)
	if err != nil {
		return Reply{}, err
	}
	tried := answer.Diagnosed{Name: m.Name, Message: reply.Message, Remedies: t.talk.Remedies}
	followUp, hasOne := f.Subject.(platform.FollowUp)
	switch {
	case m.Intent == sentence.When:
		reply.Message = prose.Message{Blocks: reply.Message.Blocks[:min(2, len(reply.Message.Blocks))]}
	case m.Intent == sentence.Simpler:
		reply.Message = tried.InShort()
	case hasOne && len(tried.Remedies) == 0:
		args, err := parseArguments(grammar.FromArguments(settings), f.keySet())
		return Reply{Message: followUp.Afterwards(args.settings)}, err
	default:
		reply.Message = tried.WhatToDo()
	}
	return reply, nil
}
