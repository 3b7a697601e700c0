apiVersion: v2
name: upgrade-guard
description: A validating admission webhook that refuses OpenShift updates that would harm the cluster.
# make generate writes both versions.
version: 0.1.0
appVersion: devel
