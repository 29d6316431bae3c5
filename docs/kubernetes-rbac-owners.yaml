# One more right, for a configuration with owner_roles: to list who holds which role in each namespace.
# Apply it after kubernetes-rbac.yaml.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: quotabot-owners}
rules:
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [rolebindings]
    verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: quotabot-owners}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: quotabot-owners}
subjects: [{kind: ServiceAccount, name: quotabot, namespace: quotabot}]
