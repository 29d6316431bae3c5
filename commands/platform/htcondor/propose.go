package htcondor

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/condor"
	"github.com/quotabot/quotabot/quota/input"
)

// Propose takes the first remedy unless one is named. Its advice tells the reviewers who would lose by it.
func (q queued) Propose(s platform.Settings) (platform.Offer, error) {
	question, err := questionOf(s)
	switch {
	case err != nil:
		return platform.Offer{}, err
	case len(question.Sizes) > 0:
		return platform.Offer{}, fmt.Errorf("a job's size takes no request, as its owner can change it with condor_qedit; \"suggest %s\" with the same size says whether it would start", q.Name())
	case q.pool.Lost != "":
		return platform.Offer{}, fmt.Errorf("my view of the pool is stale (%s); ask again when it can be read", q.pool.Lost)
	}
	view, found := q.view(platform.Viewer{Reviewer: true}, question)
	offer, err := q.outright(question, s, found && q.waitsFor(view, question))
	if err != nil || len(offer.Changes) > 0 {
		return offer, err
	}
	if !found {
		return platform.Offer{}, q.nothingWaits()
	}
	remedies, err := q.chosen(view, s)
	if err != nil {
		return platform.Offer{}, err
	}
	_, named := s.Get(fixKey)
	if !named {
		s = append(platform.Settings{{Key: fixKey, Value: string(remedies[0].Kind)}}, s...)
	}
	advice := func(v platform.Viewer) prose.Message {
		view.Sees = q.visibleTo(v)
		return remedyAdvice(view, remedies[0])
	}
	return platform.Offer{
		Changes:  remedies[0].Changes,
		Advice:   advice,
		Settings: s,
		Title:    q.pool.titleOf(remedies[0].Changes),
		Places:   hostWords,
		OfOthers: othersSettings(remedies[0]),
	}, nil
}

// questionOf reads the settings. A bare number of memory is in MB, as in a submit file.
func questionOf(s platform.Settings) (condor.Question, error) {
	s = slices.Clone(s)
	for i, setting := range s {
		if setting.Key == "memory" && strings.Trim(setting.Value, "0123456789") == "" {
			s[i].Value += "Mi"
		}
	}
	sizes, err := s.Amounts(sizeKeys)
	if err != nil {
		return condor.Question{}, err
	}
	cores, err := s.Amount("cores", quota.Millicores)
	if err != nil {
		return condor.Question{}, err
	}
	limit, err := s.Amount("limit", quota.Count)
	if err != nil {
		return condor.Question{}, err
	}
	return condor.Question{Sizes: sizes, Quota: cores, Limit: limit}, nil
}

func (q queued) nothingWaits() error {
	return fmt.Errorf("%s has no job that is waiting, and I work a setting out from one; ask again when it has", q.ref.Name)
}

// chosen lists the remedies for an admin that the settings leave.
func (q queued) chosen(view jobView, s platform.Settings) ([]condor.Remedy, error) {
	all := view.ForAdmins()
	var kinds []string
	for _, r := range all {
		kinds = append(kinds, string(r.Kind))
	}
	fix, _ := s.Get(fixKey)
	remedyOf := map[string]condor.RemedyKind{"cores": condor.MoveQuota, "limit": condor.RaiseLimit}
	for _, key := range slices.Sorted(maps.Keys(remedyOf)) {
		implied := remedyOf[key]
		value, given := s.Get(key)
		if !given {
			continue
		}
		fix = cmp.Or(fix, string(implied))
		switch {
		case !strings.EqualFold(fix, string(implied)):
			return nil, fmt.Errorf("%s= goes only with fix=%s; ask for one thing at a time", key, implied)
		case !slices.Contains(kinds, string(implied)):
			return nil, fmt.Errorf("%s=%s would be no raise for job %s, or more than the pool can give; \"status %s\" shows what there is%s",
				key, value, view.Name, q.Name(), prose.When(key == "cores" && q.ref.Kind != condor.OneGroup, ", and to lower a quota, name its group"))
		}
	}
	chosen := slices.DeleteFunc(all, func(r condor.Remedy) bool { return fix != "" && !strings.EqualFold(fix, string(r.Kind)) })
	switch {
	case len(kinds) == 0:
		return nil, fmt.Errorf("no setting that I can propose would help job %s now; \"why %s\" says what would", view.Name, q.Name())
	case len(chosen) == 0:
		hint := input.Hint(fix, kinds, "choose from "+strings.Join(kinds, ", "))
		return nil, fmt.Errorf("fix=%s is not among what would help job %s; %s", fix, view.Name, hint)
	}
	return chosen, nil
}

// othersSettings lists the quotas of the groups that a remedy takes cores from.
func othersSettings(r condor.Remedy) []platform.OthersSetting {
	var others []platform.OthersSetting
	// The first grant, and the first change, are the asker's.
	for i := 1; i < min(len(r.Grants), len(r.Changes)); i++ {
		others = append(others, platform.OthersSetting{Name: r.Changes[i].Name, Tenant: r.Grants[i].Group})
	}
	return others
}

func withoutUnseen(r condor.Remedy, v platform.Viewer) []quota.Change {
	others := othersSettings(r)
	return slices.DeleteFunc(slices.Clone(r.Changes), func(c quota.Change) bool {
		return slices.ContainsFunc(others, func(o platform.OthersSetting) bool { return o.Name == c.Name && !v.Sees(o.Tenant) })
	})
}
