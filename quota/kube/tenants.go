package kube

import (
	"maps"
	"net/mail"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/quotabot/quotabot/quota"
)

// Whom the namespaces belong to. These objects name people, so they are never part of a Cluster or of its snapshot.

// The feeds that Ownership is read from.
var (
	NamespaceFeed   = global(Namespace, "v1", "namespaces")
	RoleBindingFeed = namespaced("RoleBinding", "rbac.authorization.k8s.io/v1", "rolebindings")
)

// Ownership is the objects that say whom the namespaces belong to.
type Ownership struct {
	Namespaces []*corev1.Namespace
	Bindings   []*rbacv1.RoleBinding
}

// TenantRules say where a site writes down a namespace's owners and its channel. Each may be empty.
type TenantRules struct {
	Roles             []string // patterns for the roles whose holders are owners
	OwnerAnnotation   string
	ChannelAnnotation string
}

// Tenant is a namespace with its owners and its channel, by the names that the cluster has for them.
type Tenant struct {
	Scope         quota.Scope
	Users, Groups []string
	Channel       string
}

// Tenants lists every namespace, by name.
func (o Ownership) Tenants(rules TenantRules) []Tenant {
	byName := map[string]*Tenant{}
	for _, namespace := range o.Namespaces {
		tenant := &Tenant{Scope: quota.Scope(namespace.Name)}
		tenant.Channel = strings.TrimSpace(namespace.Annotations[rules.ChannelAnnotation])
		tenant.addAnnotated(namespace.Annotations[rules.OwnerAnnotation])
		byName[namespace.Name] = tenant
	}
	for _, binding := range o.Bindings {
		tenant, exists := byName[binding.Namespace]
		if exists && rules.counts(binding.RoleRef.Name) {
			tenant.addSubjects(binding.Subjects)
		}
	}
	var tenants []Tenant
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		tenant := *byName[name]
		tenant.Users = slices.Compact(slices.Sorted(slices.Values(tenant.Users)))
		tenant.Groups = slices.Compact(slices.Sorted(slices.Values(tenant.Groups)))
		tenants = append(tenants, tenant)
	}
	return tenants
}

func (r TenantRules) counts(role string) bool {
	return slices.ContainsFunc(r.Roles, func(pattern string) bool {
		matched, _ := path.Match(pattern, role) // a pattern that cannot be read matches nothing
		return matched
	})
}

func (t *Tenant) addSubjects(subjects []rbacv1.Subject) {
	for _, subject := range subjects {
		switch {
		case !isPeople(subject):
		case subject.Kind == rbacv1.GroupKind:
			t.Groups = append(t.Groups, subject.Name)
		default:
			t.Users = append(t.Users, subject.Name)
		}
	}
}

// isPeople is false for a program, and for the cluster's own groups, such as that of all who are signed in.
func isPeople(subject rbacv1.Subject) bool {
	return subject.Kind != rbacv1.ServiceAccountKind && !strings.HasPrefix(subject.Name, "system:")
}

// addAnnotated reads a list as people write one. A name that starts with @ is a group's.
func (t *Tenant) addAnnotated(list string) {
	if addresses, err := mail.ParseAddressList(list); err == nil { // here a name may hold a comma
		for _, address := range addresses {
			t.Users = append(t.Users, address.Address)
		}
		return
	}
	isSeparator := func(r rune) bool { return strings.ContainsRune(",;\n", r) }
	for item := range strings.FieldsFuncSeq(list, isSeparator) {
		for _, name := range namesIn(item) {
			if group, isGroup := strings.CutPrefix(name, "@"); isGroup {
				t.Groups = append(t.Groups, group)
			} else {
				t.Users = append(t.Users, name)
			}
		}
	}
}

// namesIn splits at spaces only between addresses, or "Ana Example" would be taken for the user ana and another.
func namesIn(item string) []string {
	item = strings.Trim(item, " \t\r[]\"'")
	item = strings.TrimPrefix(item, "- ")
	if address, err := mail.ParseAddress(item); err == nil {
		return []string{address.Address}
	}
	words := strings.Fields(item)
	if slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(word, "@") }) {
		return []string{item}
	}
	return words
}

// UsualRules guesses a site's rules, for a first configuration: the roles that give people the run of their
// namespaces, and the most common annotations that look like owners and like a channel.
func (o Ownership) UsualRules() TenantRules {
	var rules TenantRules
	for _, role := range []string{"admin", "edit"} {
		grantsIt := func(b *rbacv1.RoleBinding) bool {
			return b.RoleRef.Name == role && slices.ContainsFunc(b.Subjects, isPeople)
		}
		if slices.ContainsFunc(o.Bindings, grantsIt) {
			rules.Roles = append(rules.Roles, role)
		}
	}
	rules.OwnerAnnotation = o.commonestAnnotation("owner", "owners", "requester")
	rules.ChannelAnnotation = o.commonestAnnotation("channel", "slack")
	return rules
}

func (o Ownership) commonestAnnotation(endings ...string) (commonest string) {
	counts := map[string]int{}
	for _, namespace := range o.Namespaces {
		for key := range namespace.Annotations {
			if slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(strings.ToLower(key), ending) }) {
				counts[key]++
			}
		}
	}
	for _, key := range slices.Sorted(maps.Keys(counts)) {
		if counts[key] > counts[commonest] {
			commonest = key
		}
	}
	return commonest
}
