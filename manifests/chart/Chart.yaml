apiVersion: v2
name: upgrade-guard
description: A validating admission webhook that refuses OpenShift updates that would harm the cluster.
# make generate writes both versions.
version: 0.4.0
appVersion: 0.4.0
