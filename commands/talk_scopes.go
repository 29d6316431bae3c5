package commands

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/quotabot/quotabot/commands/internal/sentence"
	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/notify/answer"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/storage"
)

// aboutScopes answers a question about use and limits: of what is named, of the asker's own, or of everything.
func (t *turn) aboutScopes(ctx context.Context, m sentence.Meaning) (Reply, error) {
	m.Mine = m.Mine && (m.OnlyMine || m.Intent == sentence.Scopes || !t.speaksForSite(ctx))
	isGeneral := m.Intent == sentence.Overview || !m.Mine && (m.Source != "" || m.Name == "" || m.Intent == sentence.Holders && m.About == sentence.GPUs)
	switch {
	case m.Named:
		return t.aboutNamedScopes(ctx, m)
	case isGeneral && m.Intent != sentence.Jobs && m.Intent != sentence.Scopes:
		return t.takeAs(ctx, slices.DeleteFunc([]string{"status", cmp.Or(m.Source, t.fullestFor(ctx, m))}, func(w string) bool { return w == "" })...)
	case !m.Mine && m.Name != "":
		return t.aboutNamedScopes(ctx, m)
	}
	mine, err := t.myScopes(ctx)
	if err != nil {
		return Reply{}, err
	}
	if len(mine) == 0 {
		m.Name = ""
		return t.ask(whoseScope, m, notify.WhichIsYours())
	}
	if m.Intent == sentence.Scopes {
		return Reply{Message: notify.Yours(namesOf(mine))}, nil
	}
	reply, err := t.statusOfMine(ctx, m, mine)
	reply.Message = leadFor(m, mine).Then(reply.Message)
	t.talk.Last.Intent = m.Intent
	return reply, err
}

func (t *turn) aboutNamedScopes(ctx context.Context, m sentence.Meaning) (Reply, error) {
	f, err := t.find(ctx, t.call, m.Name)
	if err != nil {
		return Reply{}, err
	}
	reply, err := t.takeAs(ctx, "status", m.Name)
	if err != nil {
		return Reply{}, err
	}
	t.talk.Last.Intent = m.Intent
	reply.Message = leadFor(m, []ownScope{{readableSource{f.state, f.viewer}, f.Scope()}}).Then(reply.Message)
	return reply, nil
}

// statusOfMine gives the status of a few scopes in full, and of more in a line each.
func (t *turn) statusOfMine(ctx context.Context, m sentence.Meaning, mine []ownScope) (Reply, error) {
	const mostInFull, mostListed = 2, 12
	var all prose.Message
	var lines []prose.Text
	for _, own := range mine[:min(len(mine), mostListed)] {
		call := t.call.with("status", string(own.viewer.source.Name)+":"+string(own.scope))
		call.oneOfSeveral = len(mine) > 1
		call.namesScope = true
		reply, err := t.Run(ctx, call)
		if err != nil {
			return Reply{}, err
		}
		if call.oneOfSeveral && !needsTable(m) {
			reply.Message.Blocks = slices.DeleteFunc(reply.Message.Blocks, func(b prose.Block) bool { return b.Kind == prose.Table })
		}
		all = all.ThenNew(reply.Message)
		lines = append(lines, reply.Message.Headline())
	}
	t.talk.OnRequest = false
	if len(mine) == 1 || t.talk.Last.Name == "" {
		t.talk.Last = sentence.Meaning{Intent: sentence.Status, Name: string(mine[0].scope)}
	}
	if len(mine) > mostInFull {
		return Reply{Message: notify.ManyScopes(lines, len(mine))}, nil
	}
	if len(mine) > 1 {
		all = all.Then(notify.MoreOnScope(string(mine[0].scope)))
	}
	return Reply{Message: all}, nil
}

// needsTable is true for a question that the headline of a status may not answer.
func needsTable(m sentence.Meaning) bool {
	return m.Intent == sentence.Jobs || m.Intent == sentence.Holders || m.About != "" && m.About != sentence.Memory
}

// leadFor answers "how much is left?" and "am I over my limit?" before the status does. It is empty for other questions.
func leadFor(m sentence.Meaning, scopes []ownScope) prose.Message {
	var fullest []answer.Holding
	for _, own := range scopes {
		uses := slices.DeleteFunc(usesOf(own.state), func(u quota.Gauge) bool {
			return u.Scope != own.scope || u.Limit == 0 || m.About != "" && !measures(m.About, u.Resource.Base())
		})
		if len(uses) > 0 {
			u := slices.MaxFunc(uses, byFullness)
			fullest = append(fullest, answer.Holding{Scope: u.Scope, Resource: u.Resource, Used: u.Used, Limit: u.Limit})
		}
	}
	switch m.Intent {
	case sentence.Left:
		return answer.WhatIsLeft(fullest)
	case sentence.OverLimit:
		return answer.IsOverLimit(fullest)
	default:
		return prose.Message{}
	}
}

func byFullness(a, b quota.Gauge) int {
	return cmp.Compare(quota.ShareOf(a.Used, a.Limit), quota.ShareOf(b.Used, b.Limit))
}

// fullestFor names the source in which what a sentence speaks of is scarcest. It is empty if that is none.
func (t *turn) fullestFor(ctx context.Context, m sentence.Meaning) string {
	word := map[sentence.Measure]string{sentence.Memory: "memory", sentence.GPUs: "gpu"}[m.About]
	var source storage.SourceName
	var fullest quota.Gauge
	for _, s := range t.readableSources(ctx) {
		for _, use := range usesOf(s.state) {
			isAbout := word != "" && strings.Contains(strings.ToLower(string(use.Resource)), word)
			if isAbout && (source == "" || byFullness(use, fullest) > 0) {
				source, fullest = s.viewer.source.Name, use
			}
		}
	}
	return string(source)
}
