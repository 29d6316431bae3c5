package kube_test

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/quotabot/quotabot/fixtures/kubedump"
	"github.com/quotabot/quotabot/quota/kube"
)

func TestAnAnnotationIsReadAsPeopleWriteIt(t *testing.T) {
	both := []string{"ana@example.org", "ben@example.org"}
	for text, want := range map[string]kube.Tenant{
		"ana@example.org,ben@example.org":                  {Users: both},
		" ben@example.org ; ana@example.org;":              {Users: both},
		"ana@example.org ben@example.org":                  {Users: both},
		`["ana@example.org", "ben@example.org"]`:           {Users: both},
		"- ana@example.org\r\n- ben@example.org\r\n":       {Users: both},
		"Ana Example <ana@example.org>, <ben@example.org>": {Users: both},
		`"Example, Ana" <ana@example.org>`:                 {Users: both[:1]},
		"ana example":                                      {Users: []string{"ana example"}},
		"ana, @team-a":                                     {Users: []string{"ana"}, Groups: []string{"team-a"}},
		"":                                                 {},
	} {
		var o kube.Ownership
		o.Namespaces = append(o.Namespaces, kubedump.New(time.Time{}).Namespace("a", map[string]string{"owner": text}))
		want.Scope = "a"
		if diff := cmp.Diff([]kube.Tenant{want}, o.Tenants(kube.TenantRules{OwnerAnnotation: "owner"})); diff != "" {
			t.Errorf("%q: %s", text, diff)
		}
	}
}

func TestOnlyPeopleWithANamedRoleAreOwners(t *testing.T) {
	d := kubedump.New(time.Time{})
	var o kube.Ownership
	o.Namespaces = append(o.Namespaces, d.Namespace("b", map[string]string{"example.org/owner": "dana"}), d.Namespace("a", nil))
	o.Bindings = append(o.Bindings,
		d.RoleBinding("a", "admin", "User ana", "Group devs", "ServiceAccount deployer", "Group system:authenticated", "User system:serviceaccount:a:ci"),
		d.RoleBinding("a", "team-lead", "User ben", "User ana"),
		d.RoleBinding("a", "view", "User cleo"),
		d.RoleBinding("b", "edit", "ServiceAccount deployer"),
		d.RoleBinding("gone", "admin", "User cleo"))
	want := []kube.Tenant{{Scope: "a", Users: []string{"ana", "ben"}, Groups: []string{"devs"}}, {Scope: "b"}}
	if diff := cmp.Diff(want, o.Tenants(kube.TenantRules{Roles: []string{"admin", "*-lead"}})); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff(kube.TenantRules{Roles: []string{"admin"}, OwnerAnnotation: "example.org/owner"}, o.UsualRules()); diff != "" {
		t.Error(diff)
	}
}
