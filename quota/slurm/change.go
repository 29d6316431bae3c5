package slurm

import "github.com/quotabot/quotabot/quota"

// value writes a limit's amount as sacctmgr or slurm.conf takes it, without the name of its TRES.
func value(change quota.Change) string {
	switch {
	case change.New == quota.NoLimit && holderOf(change).Kind == OfPartition:
		return "UNLIMITED"
	case change.New == quota.NoLimit:
		return "-1"
	case change.Resource == Minutes:
		return timeLiteral(change.New)
	default:
		return literal(change.Resource, change.New)
	}
}

// tresIn is the name under which a list has a change's figure. It is empty for a limit that is a single figure.
func tresIn(change quota.Change) string {
	k := KindOf(change.Rule)
	switch {
	case k.only != "":
		return ""
	case k.countsMinutes():
		return tresOf(change.Resource[:len(change.Resource)-len(minutesOf)])
	default:
		return tresOf(change.Resource)
	}
}

// Setting writes a change as in GrpTRES=cpu=28.
func Setting(change quota.Change) string {
	if tres := tresIn(change); tres != "" {
		return string(change.Rule) + "=" + tres + "=" + value(change)
	}
	return string(change.Rule) + "=" + value(change)
}

// CommandFor gives the words with which an admin makes a change, and no other. That for a partition lasts only until
// slurm.conf is read again.
func (c *Cluster) CommandFor(change quota.Change) []string {
	h := holderOf(change)
	if h.Kind == OfPartition {
		return []string{"scontrol", "update", "PartitionName=" + h.Name, Setting(change)}
	}
	words := []string{"sacctmgr", "-i", "modify", string(h.Kind), "where", "name=" + h.Name}
	if h.Kind != OfQOS && c.Name != "" {
		words = append(words, "cluster="+c.Name)
	}
	if h.Kind == OfUser {
		// Without these, it would change all of the user's associations.
		words = append(words, "account="+string(h.Account))
		if h.Partition != "" {
			words = append(words, "partition="+h.Partition)
		} else if c.hasPartitionPlaces(h) {
			words = append(words, `partition=""`)
		}
		// A value that the account gives anyway is left to it, so that the user follows its later changes.
		if c.isInherited(LimitIn(change.Reversed())) {
			change.New = quota.NoLimit
		}
	}
	return append(words, "set", Setting(change))
}

func (c *Cluster) hasPartitionPlaces(h Holder) bool {
	for other := range c.associationsOf(User(h.Name)) {
		if other.Account == h.Account && other.Partition != "" {
			return true
		}
	}
	return false
}
