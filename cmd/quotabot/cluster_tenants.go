package main

import (
	"errors"
	"fmt"
	"path"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/quotabot/quotabot/cmd/quotabot/internal/config"
	"github.com/quotabot/quotabot/commands"
	"github.com/quotabot/quotabot/commands/platform/kubernetes"
	"github.com/quotabot/quotabot/quota/kube"
	"github.com/quotabot/quotabot/quota/kube/live"
	"github.com/quotabot/quotabot/storage"
)

// The keys that take a namespace's owners and its channel from the cluster.

func (k kubernetesConfig) namesOwners() bool { return len(k.OwnerRoles) > 0 || k.OwnerAnnotation != "" }

// tenancy is nil if nothing is to be looked up.
func (k kubernetesConfig) tenancy(cluster *live.Source) *commands.Tenancy {
	if !k.namesOwners() && k.ChannelAnnotation == "" {
		return nil
	}
	rules := kube.TenantRules{Roles: k.OwnerRoles, OwnerAnnotation: k.OwnerAnnotation, ChannelAnnotation: k.ChannelAnnotation}
	return &commands.Tenancy{
		Reader: kubernetes.Tenants{Cluster: cluster, Rules: rules},
		Owners: k.namesOwners(), Groups: k.OwnerGroups != "", Channels: k.ChannelAnnotation != "",
	}
}

func (c configuration) checkTenancy(k kubernetesConfig) error {
	for i, role := range k.OwnerRoles {
		if _, err := path.Match(role, ""); err != nil || role == "" {
			return config.At(fmt.Errorf("%q is no role's name; write one such as admin, with * for any text", role), "owner_roles", strconv.Itoa(i))
		}
	}
	if err := checkAnnotation("owner_annotation", k.OwnerAnnotation); err != nil {
		return err
	}
	if err := checkAnnotation("channel_annotation", k.ChannelAnnotation); err != nil {
		return err
	}
	switch {
	case k.OwnerGroups == "":
		return nil
	case k.OwnerGroups != storage.Slack || c.Slack == nil:
		return config.At(errors.New("owner_groups can only be slack, and needs the slack section; for other groups, name their people under owners"), "owner_groups")
	case !k.namesOwners():
		return config.At(errors.New("owner_groups does nothing without owner_roles or owner_annotation; add one, or take it out"), "owner_groups")
	default:
		return nil
	}
}

func checkAnnotation(key, name string) error {
	if name != "" && len(validation.IsQualifiedName(strings.ToLower(name))) > 0 {
		return config.At(fmt.Errorf("%s takes an annotation's name, such as example.org/team, not %q", key, name), key)
	}
	return nil
}
