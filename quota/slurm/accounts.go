package slurm

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/quotabot/quotabot/quota"
)

// association is an account, or a user in one.
type association struct {
	Holder
	parent       quota.Scope // empty for root
	limits, used limits
	isDefault    bool
	qos          []string // that its jobs may name
	defaultQOS   string
}

type qos struct {
	name         string
	limits, used limits
	byUser       map[string]limits // the use, by the user's number
	byAccount    map[string]limits
	flags        string
	usageFactor  float64
	hasFactor    bool // it scales the limits of associations
}

func accountNamed(name quota.Scope) Holder { return Holder{Kind: OfAccount, Name: string(name)} }

// readLimits reads assoc_mgr, which alone has each limit with its use.
func (c *Cluster) readLimits(text string) error {
	c.associations, c.qos = map[Holder]*association{}, map[string]*qos{}
	ofAssociations, ofQOS, isWhole := strings.Cut(text, "QOS Records")
	if !isWhole && strings.TrimSpace(text) != "" && !strings.Contains(text, "No QOS") {
		return cutOff(LimitsPart, "an association")
	}
	for record := range records(ofAssociations, "ClusterName") {
		a := c.readAssociation(record)
		c.associations[a.Holder] = a
	}
	for record := range records(ofQOS, "QOS") {
		name, _ := nameAndNumber(strings.Fields(record)[0][len("QOS="):])
		if !strings.Contains(record, "User Limits") {
			return cutOff(LimitsPart, "the QOS "+name)
		}
		c.qos[name] = c.readOneQOS(name, record)
	}
	return nil
}

func (c *Cluster) readAssociation(record string) *association {
	a := &association{Holder: Holder{Kind: OfAccount}, limits: limits{}, used: limits{}}
	for key, value := range fields(record) {
		name, number := nameAndNumber(value)
		switch k := ruleNamed(key); {
		case key == "Account":
			a.Name = value
		case key == "UserName" && value != "":
			a.parent = quota.Scope(a.Name)
			a.Holder = Holder{Kind: OfUser, Name: name, Account: a.parent}
			c.uids[User(name)] = number
		case key == "Partition":
			a.Partition = value
		case key == "ParentAccount" && a.Kind == OfAccount:
			a.parent = quota.Scope(name)
		case key == "DefAssoc":
			a.isDefault = value == "Yes"
		case k.Rule != "" && !a.limits.read(k, value, a.used):
			c.unreadable(LimitsPart, key, value)
		}
	}
	return a
}

func (c *Cluster) readOneQOS(name, record string) *qos {
	q := &qos{name: name, limits: limits{}, used: limits{}, byUser: map[string]limits{}, byAccount: map[string]limits{}, usageFactor: 1}
	used, section := q.used, q.byAccount
	for line := range strings.Lines(record) {
		switch line = strings.TrimSpace(line); {
		case line == "User Limits":
			section = q.byUser
		case !strings.ContainsAny(line, "= ") && line != "":
			_, whose := nameAndNumber(line)
			used = limits{}
			section[whose] = used
		}
		for key, value := range fields(line) {
			if k := ruleNamed(key); k.Rule != "" && !q.limits.read(k, value, used) {
				c.unreadable(LimitsPart, key, value)
			}
		}
	}
	return q
}

// readAssociations adds who may use which QOS.
func (c *Cluster) readAssociations(table string) {
	for r := range rows(table) {
		a := c.associations[Holder{OfUser, r.get("User"), quota.Scope(r.get("Account")), r.get("Partition")}]
		if a != nil && r.get("QOS") != "" && (c.Name == "" || r.get("Cluster") == c.Name) {
			a.qos, a.defaultQOS = strings.Split(r.get("QOS"), ","), r.get("Def QOS")
		}
	}
}

// readQOS adds the flags, and the limits on each user, which assoc_mgr has only once someone has a job there.
func (c *Cluster) readQOS(table string) {
	for r := range rows(table) {
		q := c.qos[r.get("Name")]
		if q == nil {
			continue
		}
		q.flags = r.get("Flags")
		if factor, err := strconv.ParseFloat(r.get("UsageFactor"), 64); err == nil {
			q.usageFactor = factor
		}
		factor, err := strconv.ParseFloat(r.get("LimitFactor"), 64)
		q.hasFactor = err == nil && factor != 1
		stored := limits{}
		for _, heading := range r.headings {
			if k := ruleNamed(heading); k.Reach == EachUser || k.Reach == EachAccount {
				stored.read(k, r.get(heading), nil)
			}
		}
		maps.Copy(stored, q.limits) // the controller's figures are not rounded
		q.limits = stored
	}
}

// associationOf is nil if it cannot be seen. One for the job's partition comes before the general one.
func (c *Cluster) associationOf(r Request, partition string) *association {
	return cmp.Or(c.associations[Holder{OfUser, string(r.User), r.Account, partition}], c.associations[Holder{OfUser, string(r.User), r.Account, ""}])
}

// chain lists an association and the accounts above it, as far as they can be seen.
func (c *Cluster) chain(a *association) (levels []*association) {
	for ; a != nil && !slices.Contains(levels, a); a = c.associations[accountNamed(a.parent)] {
		levels = append(levels, a)
	}
	return levels
}

// IsWithin reports whether an account is another, or lies below it.
func (c *Cluster) IsWithin(account, outer quota.Scope) bool {
	isOuter := func(a *association) bool { return a.parent == outer }
	return account == outer || slices.ContainsFunc(c.chain(c.associations[accountNamed(account)]), isOuter)
}

// Holders lists all, in a fixed order.
func (c *Cluster) Holders() []Holder {
	holders := slices.Collect(maps.Keys(c.associations))
	for name := range c.qos {
		holders = append(holders, Holder{Kind: OfQOS, Name: name})
	}
	for _, p := range c.partitions {
		holders = append(holders, Holder{Kind: OfPartition, Name: p.Name})
	}
	slices.SortFunc(holders, func(a, b Holder) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Account, b.Account), cmp.Compare(a.Partition, b.Partition))
	})
	return holders
}

// setBy is nil for a holder that is not there.
func (c *Cluster) setBy(h Holder) limits {
	switch {
	case h.Kind == OfQOS && c.qos[h.Name] != nil:
		return c.qos[h.Name].limits
	case h.Kind == OfPartition && c.partition(h.Name) != nil:
		return c.partition(h.Name).limits
	case c.associations[h] != nil:
		return c.associations[h].limits
	default:
		return nil
	}
}

// LimitsOf lists those that a holder sets.
func (c *Cluster) LimitsOf(h Holder) (found []Limit) {
	for _, key := range c.setBy(h).keys() {
		found = append(found, c.Limit(h, key))
	}
	return found
}

// Limit gives one, whether it is set or not.
func (c *Cluster) Limit(h Holder, key Key) Limit {
	l := Limit{Holder: h, Key: key, Amount: c.setBy(h).amountOf(key)}
	if a := c.associations[h]; a != nil && (h.Kind == OfUser || KindOf(key.Rule).Reach == Everyone) {
		l.Used = a.used[key]
	}
	if q := c.qos[h.Name]; q != nil && h.Kind == OfQOS {
		l.Used = q.used[key]
		for _, section := range []map[string]limits{q.byUser, q.byAccount} {
			for _, used := range section {
				l.Used = max(l.Used, used[key])
			}
		}
	}
	return l
}

// LimitOf is false if the holder of a change's limit cannot be seen.
func (c *Cluster) LimitOf(change quota.Change) (Limit, bool) {
	h := holderOf(change)
	return c.Limit(h, Key{change.Rule, change.Resource}), change.Kind == quota.NamedLimit && c.setBy(h) != nil
}

// LimitIn is the limit of a change, with its old value.
func LimitIn(change quota.Change) Limit {
	return Limit{Holder: holderOf(change), Key: Key{change.Rule, change.Resource}, Amount: change.Old}
}

// holderOf is the reverse of Holder.String.
func holderOf(change quota.Change) Holder {
	kind, name, _ := strings.Cut(change.Name, " ")
	h := Holder{Kind: HolderKind(strings.ToLower(kind)), Name: name}
	if h.Kind == OfUser {
		var rest string
		h.Name, rest, _ = strings.Cut(name, " in "+string(change.Scope))
		h.Account, h.Partition = change.Scope, strings.TrimPrefix(rest, " on ")
	}
	return h
}

// Has reports whether a holder can be seen.
func (c *Cluster) Has(h Holder) bool { return c.setBy(h) != nil }

// isInherited reports whether a user's limit is the one that their account gives each of its users.
func (c *Cluster) isInherited(l Limit) bool {
	return l.Holder.Kind == OfUser && KindOf(l.Rule).Reach != Everyone && c.Limit(accountNamed(l.Holder.Account), l.Key).Amount == l.Amount
}
