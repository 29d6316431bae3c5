package cloud

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/storage"
)

// sharedQuota is a cloud quota, which stands for all of the pools that draw on it.
type sharedQuota struct {
	pools pools
	quota.SharedQuota
}

func (q sharedQuota) Name() string       { return string(q.Project) + "/" + string(q.Metric) }
func (q sharedQuota) Scope() quota.Scope { return q.Project }

func shortName(p quota.Pool) string {
	_, short, _ := strings.Cut(string(p.ID), "/")
	return short
}

var _ platform.DirectSetter = sharedQuota{}

// Keys has each pool's name, and its short name if no other pool has that.
func (q sharedQuota) Keys(v platform.Viewer) platform.Keys {
	keys := platform.Keys{All: []string{"caps", "limit"}, Afresh: []string{"caps", "limit"}}
	sharing := map[string]int{}
	for _, p := range q.Pools {
		sharing[shortName(p)]++
	}
	for _, p := range q.Pools {
		names := []string{string(p.ID)}
		if sharing[shortName(p)] == 1 {
			names = append(names, shortName(p))
		}
		keys.All = append(keys.All, names...)
		if !v.MayBrowse(p.ID) {
			keys.Hidden = append(keys.Hidden, names...)
		}
	}
	return keys
}

func (q sharedQuota) Why(_ context.Context, v platform.Viewer, _ bool) (platform.Answer, error) {
	return platform.Answer{Message: q.StatusFor(v)}, nil
}

func (q sharedQuota) StatusFor(v platform.Viewer) prose.Message {
	return quotasAnswer([]quota.SharedQuota{q.SharedQuota}, q.pools.facts(q.SharedQuota), v.Reviewer)
}

// pinned writes caps as the settings that give exactly them.
func pinned(caps []quota.Change) platform.Settings {
	s := platform.Settings{{Key: "caps", Value: "listed"}}
	for _, c := range caps {
		s = append(s, storage.Argument{Key: string(c.Scope), Value: quota.Count.Literal(c.New)})
	}
	return s
}

// caps starts from the safe caps, a split, or none, and then takes each POOL=N and POOL=keep.
func (q sharedQuota) caps(s platform.Settings) (changes []quota.Change, split bool, err error) {
	mode, _ := s.Get("caps")
	switch strings.ToLower(mode) {
	case "", "safe":
		changes = q.pools.cloud.SafeCaps(q.SharedQuota)
	case "split":
		changes, split = q.pools.cloud.SplitCaps(q.SharedQuota)
		if !split {
			return nil, false, fmt.Errorf("%s cannot be split: its limit is unknown in some region, or too small to give each pool a machine; leave out caps=split", q.Metric)
		}
	case "listed":
	default:
		return nil, false, fmt.Errorf("caps=%q is not known; write caps=safe or caps=split", mode)
	}
	named := map[string]quota.Pool{}
	for _, p := range slices.Backward(q.Pools) {
		named[string(p.ID)] = p
		named[shortName(p)] = p
	}
	byPool := map[quota.Scope]quota.Change{}
	for _, c := range changes {
		byPool[c.Scope] = c
	}
	for _, setting := range s {
		p, isPool := named[setting.Key]
		if !isPool {
			continue
		}
		delete(byPool, p.ID)
		if strings.EqualFold(setting.Value, "keep") {
			continue
		}
		capacity, err := platform.Settings{setting}.Amount(setting.Key, quota.Count)
		if err != nil {
			return nil, false, err
		}
		change, err := capChange(p, capacity)
		if err != nil {
			return nil, false, err
		}
		if change.New != change.Old {
			byPool[p.ID] = change
		}
	}
	return quota.Merge(slices.Collect(maps.Values(byPool))), split, nil
}

func (q sharedQuota) Suggest(v platform.Viewer, s platform.Settings) (prose.Message, error) {
	if _, given := s.Get("limit"); given {
		return prose.Message{}, errors.New(`limit belongs to "request"; for the quota that some machines need, write "suggest POOL machines=N"`)
	}
	changes, split, err := q.caps(s)
	if err != nil {
		return prose.Message{}, err
	}
	if slices.ContainsFunc(changes, func(c quota.Change) bool { return !v.MayBrowse(c.Scope) && !s.NamesScope(c.Scope) }) {
		return capsWithheld(q.SharedQuota, len(changes)), nil
	}
	return capsAnswer(q.pools.cloud, q.SharedQuota, changes, split), nil
}

func (q sharedQuota) Propose(s platform.Settings) (platform.Offer, error) {
	limit, err := s.Amount("limit", quota.Count)
	switch {
	case err != nil:
		return platform.Offer{}, err
	case limit > 0 && len(s) > 1:
		return platform.Offer{}, errors.New("limit= asks the provider for more, and the rest sets caps; make them two requests")
	case limit > 0:
		return q.proposeIncrease(limit, s)
	}
	changes, split, err := q.caps(s)
	if err != nil {
		return platform.Offer{}, err
	}
	if len(changes) == 0 {
		return platform.Offer{}, fmt.Errorf("that lowers no cap on %s; \"suggest %s\" says why", q.Metric, q.Name())
	}
	advice := func(v platform.Viewer) prose.Message {
		return capsAdviceOnCard(q.pools.cloud, changes, split, v)
	}
	return platform.Offer{Changes: changes, Advice: advice, Settings: pinned(changes), Needed: changes}, nil
}

// proposeIncrease asks for one value in every region that has less.
func (q sharedQuota) proposeIncrease(limit quota.Amount, s platform.Settings) (platform.Offer, error) {
	var changes []quota.Change
	for _, l := range q.Limits {
		if l.Fixed {
			return platform.Offer{}, refusedAlready(l)
		}
		if limit > l.Value {
			changes = append(changes, quota.Increase{Limit: l, Needed: limit}.Change())
		}
	}
	if len(changes) == 0 {
		return platform.Offer{}, fmt.Errorf("no region is known to have %s below %d, and a request lowers no quota; \"status %s\" has the limits",
			q.Metric, limit, q.Name())
	}
	advice := func(v platform.Viewer) prose.Message {
		return quotasAnswer([]quota.SharedQuota{q.SharedQuota}, facts{}, v.Reviewer)
	}
	return platform.Offer{Changes: changes, Advice: advice, Settings: s}, nil
}

func (q sharedQuota) Sets(key string, c quota.Change) bool {
	if c.Kind == quota.CloudQuota {
		return key == "limit"
	}
	return key == string(c.Scope) || key == shortName(quota.Pool{ID: c.Scope})
}
