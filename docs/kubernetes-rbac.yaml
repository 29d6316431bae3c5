# The rights that quotabot needs. They only read, and cover no Secret and no ConfigMap but the autoscaler's status.
# Pods can hold secrets in env, and whoever has this account's token can read those: guard it accordingly.
#
#   kubectl create namespace quotabot
#   kubectl apply -f kubernetes-rbac.yaml
#
# The namespace is not in this file, so that "kubectl delete -f" takes the rights away and leaves the database's volume.
apiVersion: v1
kind: ServiceAccount
metadata: {name: quotabot, namespace: quotabot}
---
# For one namespace only, bind this role with a RoleBinding there, in place of the ClusterRoleBinding below.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: quotabot}
rules:
  - apiGroups: [""]
    resources: [nodes, namespaces, pods, resourcequotas, limitranges, events, persistentvolumeclaims, persistentvolumes]
    verbs: [list, watch]
  - apiGroups: [batch]
    resources: [jobs, cronjobs]
    verbs: [list, watch]
  - apiGroups: [apps]
    resources: [deployments, replicasets, statefulsets]
    verbs: [list, watch]
  - apiGroups: [storage.k8s.io]
    resources: [storageclasses]
    verbs: [list, watch]
  - apiGroups: [node.k8s.io]
    resources: [runtimeclasses]
    verbs: [list, watch]
  - apiGroups: [scheduling.k8s.io]
    resources: [priorityclasses]
    verbs: [list, watch]
  - apiGroups: [karpenter.sh]
    resources: [nodepools, nodeclaims]
    verbs: [list, watch]
  - apiGroups: [resource.k8s.io]
    resources: [deviceclasses, resourceslices, resourceclaims, resourceclaimtemplates]
    verbs: [list, watch]
  - apiGroups: [kueue.x-k8s.io]
    resources: [workloads, localqueues, clusterqueues, cohorts, resourceflavors, admissionchecks]
    verbs: [list, watch]
  # These lead from pods to the name that a user submitted. Add any other kind that owns pods in your cluster.
  - apiGroups: [jobset.x-k8s.io, leaderworkerset.x-k8s.io, ray.io, kubeflow.org, trainer.kubeflow.org, sparkoperator.k8s.io, argoproj.io, batch.volcano.sh]
    resources: [jobsets, leaderworkersets, rayjobs, rayclusters, rayservices, pytorchjobs, tfjobs, mpijobs, xgboostjobs, jaxjobs, paddlejobs,
      notebooks, trainjobs, sparkapplications, workflows, jobs]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: quotabot}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: quotabot}
subjects: [{kind: ServiceAccount, name: quotabot, namespace: quotabot}]
---
# If the cluster autoscaler runs in another namespace, write that in this Role and in its RoleBinding, and under
# kubernetes.autoscaler.namespace in the bot's configuration. Another name goes here and under status_config_map.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: quotabot, namespace: kube-system}
rules:
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [cluster-autoscaler-status]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: quotabot, namespace: kube-system}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: quotabot}
subjects: [{kind: ServiceAccount, name: quotabot, namespace: quotabot}]
