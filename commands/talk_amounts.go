package commands

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/quotabot/quotabot/commands/internal/sentence"
	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/quota"
)

// aboutAmounts tries the amounts of a sentence, or shows the request for them.
func (t *turn) aboutAmounts(ctx context.Context, m sentence.Meaning) (Reply, error) {
	if asked, found := t.requestWith(ctx, m); found {
		t.talk.turnTo(asked.Request)
		return Reply{Message: notify.AnswerOn(asked, notify.ItsState)}, nil
	}
	if m.IsEmpty() && !m.Down && m.Name == t.before.Last.Name { // "then raise it"
		m.Amounts, m.Settings = t.before.Last.Amounts, t.before.Last.Settings
		m.InAll = m.InAll && m.IsEmpty() || t.before.Last.InAll
	}
	if m.Name == "" {
		candidates, err := t.candidatesFor(ctx, m)
		if err != nil {
			return Reply{}, err
		}
		if len(candidates) != 1 {
			return t.askWhich(m, candidates)
		}
		m.Name = candidates[0]
	}
	if len(m.Others) > 0 {
		candidates := append([]string{m.Name}, m.Others...)
		m.Name = ""
		return t.askWhich(m, candidates)
	}
	if m.IsEmpty() && m.Intent == sentence.Change {
		return t.ask(howMuch, m, notify.HowMuch(m.Name, m.InAll))
	}
	settings, f, err := t.settingsFor(ctx, m)
	if errors.Is(err, errUnclearAmount) {
		m.Amounts = nil
		return t.ask(howMuch, m, notify.HowMuch(m.Name, m.InAll))
	}
	if err != nil {
		return Reply{}, err
	}
	reply, err := t.tryOrShow(ctx, m, f, settings)
	if m.EndIsUnread && t.talk.Offer != nil {
		reply.Message = notify.EndIsUnread(reply.Message)
	}
	if m.StartsLater && t.talk.Offer != nil {
		reply.Message = notify.CannotWait(reply.Message)
	}
	if err == nil {
		t.talk.Last.Intent = m.Intent
		t.talk.Last.Down = m.Down
		if m.InAll && !slices.ContainsFunc(m.Amounts, func(a sentence.Amount) bool { return a.Role != sentence.Whole }) {
			t.talk.Last.Wish = m.Wish
		}
	}
	return reply, err
}

func (t *turn) tryOrShow(ctx context.Context, m sentence.Meaning, f found, settings []string) (Reply, error) {
	setsPods := slices.ContainsFunc(m.Amounts, func(a sentence.Amount) bool { return a.Of == sentence.Pods })
	if m.Intent == sentence.Size && !setsPods {
		return t.takeAs(ctx, slices.Concat([]string{"suggest", m.Name}, settings)...)
	}
	name := m.Name
	if m.InAll && isJob(f.Subject) {
		name = string(f.Scope())
	}
	if m.Term != "" && m.Term != "for=ever" {
		settings = append(settings, m.Term)
	}
	return t.showChange(ctx, slices.Concat([]string{"request", name}, settings))
}

// candidatesFor lists what the asker may mean, where they have named nothing: their scopes, or their stuck jobs.
func (t *turn) candidatesFor(ctx context.Context, m sentence.Meaning) ([]string, error) {
	mine, err := t.myScopes(ctx)
	stuck := t.stuckJobs(ctx, mine)
	if m.InAll || len(stuck) == 0 {
		return namesOf(mine), err
	}
	return stuck, err
}

var errUnclearAmount = errors.New("it is unclear what that amount is of")

var (
	resourceOf = map[sentence.Measure]quota.Resource{
		sentence.Memory: quota.Memory, sentence.Cores: quota.CPU, sentence.GPUs: "gpu", sentence.Pods: "pods",
	}
	// sizeKeys has the settings for one job or pool. A subject takes the first of them that it knows.
	sizeKeys = map[sentence.Measure][]string{
		sentence.Memory: {"memory"}, sentence.Cores: {"cpu"}, sentence.GPUs: {"gpu"}, sentence.Disk: {"ephemeral-storage", "disk"},
		sentence.Machines: {"machines"}, sentence.Copies: {"concurrent", "machines"}, "": {"machines"},
	}
)

// measures reports whether a sentence's word is for a resource, whichever vendor's that is.
func measures(m sentence.Measure, r quota.Resource) bool {
	_, withoutVendor, _ := strings.Cut(string(r), "/")
	return r == resourceOf[m] || m == sentence.GPUs && quota.Resource(withoutVendor) == resourceOf[m]
}

// resourceAmong picks the one that a word is for.
func resourceAmong(m sentence.Measure, known []quota.Resource) quota.Resource {
	if i := slices.IndexFunc(known, func(r quota.Resource) bool { return measures(m, r) }); i >= 0 {
		return known[i]
	}
	return resourceOf[m]
}

// settingsFor puts a wish in the keys of its subject.
func (t *turn) settingsFor(ctx context.Context, m sentence.Meaning) ([]string, found, error) {
	f, err := t.find(ctx, t.call, m.Name)
	if err != nil {
		return nil, f, err
	}
	var settings []string
	for _, a := range m.Amounts {
		keys, now := keysFor(f, a, m.Wish)
		value, err := wholeAmount(a, now, m.Down)
		if err != nil || len(keys) == 0 {
			return nil, f, cmp.Or(err, errUnclearAmount)
		}
		for _, key := range keys {
			settings = append(settings, key+"="+value)
		}
	}
	// A setting that was typed earlier gives way to an amount for the same key.
	typed := slices.DeleteFunc(slices.Clone(m.Settings), func(setting string) bool {
		key, _, _ := strings.Cut(setting, "=")
		return slices.ContainsFunc(settings, func(s string) bool { return strings.HasPrefix(s, key+"=") })
	})
	return append(settings, typed...), f, nil
}

// keysFor gives the keys that an amount sets, and the value that they have now, which is 0 if it is unknown.
func keysFor(f found, a sentence.Amount, w sentence.Wish) ([]string, quota.Amount) {
	var totals []platform.Total
	var size quota.Amounts
	if measured, isMeasured := f.Subject.(platform.Measured); isMeasured {
		totals, size = measured.Totals(), measured.Size()
	}
	// For more machines, the quota that they need counts as much as the cap.
	_, hasMachines := f.keySet().find("machines")
	wantsMachines := (a.Of == sentence.Machines || a.Of == "" && a.Role == sentence.Whole && hasMachines) && !w.Down
	if (w.InAll || a.Of == sentence.Pods) && a.Of != sentence.Copies && !wantsMachines {
		for _, total := range totals {
			isFirstOfBare := a.Of == "" && total.Resource.Unit() != quota.Bytes && len(totals) == 1
			if measures(a.Of, total.Resource) || isFirstOfBare || a.Of == "" && a.Role == sentence.Factor {
				return total.Keys, total.Now
			}
		}
	}
	if a.Of == "" && a.Role == sentence.Factor && size[quota.Memory] > 0 {
		return []string{"memory"}, size[quota.Memory]
	}
	for _, key := range sizeKeys[a.Of] {
		if _, takes := f.keySet().find(key); takes {
			return []string{key}, size[resourceAmong(a.Of, size.Resources())]
		}
	}
	return nil, 0
}

// wholeAmount works "2 GB less" and "half" out from the present value.
func wholeAmount(a sentence.Amount, now quota.Amount, down bool) (string, error) {
	if a.Role == sentence.Whole {
		return a.Text(), nil
	}
	unit := resourceOf[a.Of].Unit()
	if a.Of == "" && now >= quota.MiB {
		unit = quota.Bytes
	}
	var value quota.Amount
	if a.Role == sentence.Factor {
		factor, _ := strconv.ParseFloat(a.Number, 64) // it is one of the vocabulary's
		value = quota.Amount(float64(now) * factor).RoundUp(unit.Step())
	} else {
		step, err := unit.Parse(a.Text())
		if err != nil {
			return "", err
		}
		value = now + step
		if down {
			value = now - step
		}
	}
	if now == 0 || value <= 0 {
		return "", errUnclearAmount
	}
	return unit.Literal(value), nil
}
