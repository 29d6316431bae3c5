package commands

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/storage"
)

// sharedQuota is a cloud quota, which stands for all of the pools that draw on it.
type sharedQuota struct {
	pools pools
	quota.SharedQuota
}

func (q sharedQuota) name() string                     { return string(q.Project) + "/" + string(q.Metric) }
func (q sharedQuota) scope() quota.Scope               { return q.Project }
func (sharedQuota) exists() bool                       { return true }
func (sharedQuota) afterwards(settings) notify.Message { return notify.Message{} }

func shortName(p quota.Pool) string {
	_, short, _ := strings.Cut(string(p.ID), "/")
	return short
}

func (q sharedQuota) keys() []string { return q.keysFor(func(quota.Scope) bool { return true }) }

// keysFor has, of the pools, only some.
func (q sharedQuota) keysFor(included func(quota.Scope) bool) []string {
	keys := []string{"caps", "limit"}
	sharing := map[string]int{}
	for _, p := range q.Pools {
		sharing[shortName(p)]++
	}
	for _, p := range q.Pools {
		if !included(p.ID) {
			continue
		}
		keys = append(keys, string(p.ID))
		if sharing[shortName(p)] == 1 {
			keys = append(keys, shortName(p))
		}
	}
	return keys
}

// namePool reports whether one of the keys is a pool's name.
func (s settings) namePool(id quota.Scope) bool {
	short := shortName(quota.Pool{ID: id})
	return slices.ContainsFunc(s, func(s storage.Setting) bool { return s.Key == string(id) || s.Key == short })
}

func (q sharedQuota) why(v viewer, _ bool) (Reply, error) { return Reply{Message: q.status(v)}, nil }

func (q sharedQuota) status(v viewer) notify.Message {
	return notify.Quotas([]quota.SharedQuota{q.SharedQuota}, q.pools.facts(q.SharedQuota), v.reviewer)
}

// pinned writes caps as the settings that give exactly them.
func pinned(caps []quota.Change) settings {
	s := settings{{Key: "caps", Value: "listed"}}
	for _, c := range caps {
		s = append(s, storage.Setting{Key: string(c.Scope), Value: quota.Count.Literal(c.New)})
	}
	return s
}

// caps starts from the safe caps, a split, or none, and then takes each POOL=N and POOL=keep.
func (q sharedQuota) caps(s settings) (changes []quota.Change, split bool, err error) {
	switch mode, _ := s.get("caps"); strings.ToLower(mode) {
	case "", "safe":
		changes = q.pools.cloud.SafeCaps(q.SharedQuota)
	case "split":
		if changes, split = q.pools.cloud.SplitCaps(q.SharedQuota); !split {
			return nil, false, fmt.Errorf("%s cannot be split: its limit is unknown in some region, or too small to give each pool a machine; leave out caps=split", q.Metric)
		}
	case "listed":
	default:
		return nil, false, fmt.Errorf("caps=%q is not known; write caps=safe or caps=split", mode)
	}
	for _, setting := range s {
		i := slices.IndexFunc(q.Pools, func(p quota.Pool) bool { return setting.Key == string(p.ID) || setting.Key == shortName(p) })
		if i < 0 {
			continue
		}
		changes = slices.DeleteFunc(changes, func(c quota.Change) bool { return c.Scope == q.Pools[i].ID })
		if strings.EqualFold(setting.Value, "keep") {
			continue
		}
		capacity, err := s.amount(setting.Key, quota.Count)
		if err != nil {
			return nil, false, err
		}
		if change, err := capChange(q.Pools[i], capacity); err != nil {
			return nil, false, err
		} else if change.New != change.Old {
			changes = append(changes, change)
		}
	}
	return quota.Merge(changes), split, nil
}

func (q sharedQuota) suggest(v viewer, s settings) (notify.Message, error) {
	if _, given := s.get("limit"); given {
		return notify.Message{}, errors.New(`limit belongs to "request"; for the quota that some machines need, write "suggest POOL machines=N"`)
	}
	changes, split, err := q.caps(s)
	if err != nil {
		return notify.Message{}, err
	}
	if slices.ContainsFunc(changes, func(c quota.Change) bool { return !v.mayBrowse(c.Scope) && !s.namePool(c.Scope) }) {
		return notify.CapsWithheld(q.SharedQuota, len(changes)), nil
	}
	return notify.Caps(q.pools.cloud, q.SharedQuota, changes, split), nil
}

func (q sharedQuota) propose(s settings) (offer, error) {
	switch limit, err := s.amount("limit", quota.Count); {
	case err != nil:
		return offer{}, err
	case limit > 0 && len(s) > 1:
		return offer{}, errors.New("limit= asks the provider for more, and the rest sets caps; make them two requests")
	case limit > 0:
		return q.proposeIncrease(limit, s)
	}
	changes, split, err := q.caps(s)
	if err == nil && len(changes) == 0 {
		err = fmt.Errorf("that lowers no cap on %s; \"suggest %s\" says why", q.Metric, q.name())
	}
	advice := func(v viewer) notify.Message { return notify.CapsAdvice(q.pools.cloud, changes, split, v.reviewer) }
	return offer{changes: changes, advice: advice, settings: pinned(changes)}, err
}

// proposeIncrease asks for one value in every region that has less.
func (q sharedQuota) proposeIncrease(limit quota.Amount, s settings) (offer, error) {
	var changes []quota.Change
	for _, l := range q.Limits {
		if l.Fixed {
			return offer{}, refusedAlready(l)
		} else if limit > l.Value {
			changes = append(changes, quota.Increase{Limit: l, Needed: limit}.Change())
		}
	}
	if len(changes) == 0 {
		return offer{}, fmt.Errorf("no region is known to have %s below %d, and a request lowers no quota; \"status %s\" has the limits", q.Metric, limit, q.name())
	}
	advice := func(v viewer) notify.Message {
		return notify.Quotas([]quota.SharedQuota{q.SharedQuota}, notify.Facts{}, v.reviewer)
	}
	return offer{changes: changes, advice: advice, settings: s}, nil
}
