package kube_test

import (
	"testing"
	"testing/fstest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/quotabot/quotabot/fixtures/kubedump"
	"github.com/quotabot/quotabot/quota"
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

func TestQuotaFilesAreFoundByTheirContent(t *testing.T) {
	quotaOf := func(metadata string) *fstest.MapFile {
		return &fstest.MapFile{Data: []byte("kind: Namespace\n---\nkind: ResourceQuota\nmetadata: {" + metadata + "}\n")}
	}
	found, err := kube.QuotaFiles(fstest.MapFS{
		"b/quota.YML": quotaOf("namespace: a"), "teams/b/limits.yaml": quotaOf("name: x"), "old/b.yaml": quotaOf("name: x"),
		".git/a.yaml": quotaOf("namespace: a"), "a.md": quotaOf("namespace: a"), "other.yaml": quotaOf("namespace: other"),
		"chart/a.yaml": {Data: []byte("kind: ResourceQuota\n{{- if .Values.a }}\n")},
	}, []quota.Scope{"a", "b", "c"})
	want := map[quota.Scope][]string{"a": {"b/quota.YML"}, "b": {"old/b.yaml", "teams/b/limits.yaml"}}
	if diff := cmp.Diff(want, found); diff != "" || err != nil {
		t.Error(diff, err)
	}
}
