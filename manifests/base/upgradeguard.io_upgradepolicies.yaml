---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: upgradepolicies.upgradeguard.io
spec:
  group: upgradeguard.io
  names:
    kind: UpgradePolicy
    listKind: UpgradePolicyList
    plural: upgradepolicies
    singular: upgradepolicy
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.mode
      name: Mode
      type: string
    - jsonPath: .status.conditions[?(@.type=="Valid")].status
      name: Valid
      type: string
    - jsonPath: .status.updates[?(@.occasion=="UpdateInProgress")].state
      name: Update
      type: string
    - jsonPath: .status.updates[?(@.occasion=="NextMinor")].target
      name: Next Minor
      type: string
    - jsonPath: .status.conditions[?(@.type=="NextMinorAllowed")].reason
      name: Verdict
      type: string
    - jsonPath: .status.conditions[?(@.type=="NextMinorAllowed")].message
      name: Why
      type: string
    - jsonPath: .status.conditions[?(@.type=="Guarding")].status
      name: Guarding
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          UpgradePolicy configures how upgrade-guard checks changes to spec.desiredUpdate of the ClusterVersion. Its status
          shows the guard's current assessment of the cluster. A cluster can have one UpgradePolicy, which must be named
          "cluster". The policy is optional. The guard never creates it and never changes its spec.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: spec holds the settings that the cluster administrator chooses.
              Every field is optional.
            properties:
              allowedVersions:
                description: |-
                  allowedVersions is a version constraint that the target of an update must satisfy, such as "<4.21, !=4.20.3". A comma
                  means "and", and || means "or". Write a range as "4.18 - 4.20", including the spaces. The pre-release part of the
                  target version is ignored.
                  If the constraint cannot be parsed or contains a pre-release version, minor updates are blocked and the Valid
                  condition is False.
                  Always quote the value in YAML, because YAML reads an unquoted !=4.20.3 as an empty string with a tag. To allow every
                  version, omit the field.
                maxLength: 512
                minLength: 1
                type: string
              exemptions:
                description: exemptions lists nodes or other objects that specific
                  rules ignore.
                items:
                  description: Exemption makes specific rules ignore a set of nodes
                    or other objects.
                  properties:
                    expires:
                      description: expires is when the exemption ends, such as 2027-03-01T00:00:00Z.
                        When it is not set, the exemption never expires.
                      format: date-time
                      pattern: ^[1-9]\d{3}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-][01]\d:[0-5]\d)$
                      type: string
                    nodeSelector:
                      description: |-
                        nodeSelector selects the nodes to exempt. Set either nodeSelector or objects, but not both. If the selector cannot be
                        parsed, it exempts nothing and the Valid condition is False.
                      properties:
                        matchExpressions:
                          description: matchExpressions is a list of label selector
                            requirements. The requirements are ANDed.
                          items:
                            description: |-
                              A label selector requirement is a selector that contains values, a key, and an operator that
                              relates the key and values.
                            properties:
                              key:
                                description: key is the label key that the selector
                                  applies to.
                                type: string
                              operator:
                                description: |-
                                  operator represents a key's relationship to a set of values.
                                  Valid operators are In, NotIn, Exists and DoesNotExist.
                                type: string
                              values:
                                description: |-
                                  values is an array of string values. If the operator is In or NotIn,
                                  the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                  the values array must be empty. This array is replaced during a strategic
                                  merge patch.
                                items:
                                  type: string
                                type: array
                                x-kubernetes-list-type: atomic
                            required:
                            - key
                            - operator
                            type: object
                          type: array
                          x-kubernetes-list-type: atomic
                        matchLabels:
                          additionalProperties:
                            type: string
                          description: |-
                            matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                            map is equivalent to an element of matchExpressions, whose key field is "key", the
                            operator is "In", and the values array contains only "value". The requirements are ANDed.
                          type: object
                      type: object
                      x-kubernetes-map-type: atomic
                    objects:
                      description: |-
                        objects lists patterns for the objects to exempt, such as "ci/*". Each pattern is matched against the object names in
                        a finding, which have the form NAMESPACE/NAME or NAME. A * does not match the slash. If a pattern cannot be parsed, it
                        exempts nothing and the Valid condition is False.
                      items:
                        maxLength: 512
                        pattern: \S
                        type: string
                      maxItems: 64
                      minItems: 1
                      type: array
                      x-kubernetes-list-type: atomic
                    reason:
                      description: reason explains to other administrators why the
                        exemption exists.
                      maxLength: 1024
                      pattern: \S
                      type: string
                    rules:
                      description: |-
                        rules lists the rules that ignore the selected nodes or objects. Only rules that check nodes or report objects can be
                        listed.
                      items:
                        enum:
                        - wrong-architecture
                        - kubelet-skew
                        - unpooled-nodes
                        - stalled-pool
                        - paused-pool
                        - rhel-workers
                        - blocked-drain
                        - unhealthy-operators
                        - blocking-webhook
                        - removed-apis
                        - incompatible-addons
                        - firing-alerts
                        type: string
                      maxItems: 32
                      minItems: 1
                      type: array
                      x-kubernetes-list-type: set
                  required:
                  - reason
                  - rules
                  type: object
                  x-kubernetes-validations:
                  - message: must have either objects or a non-empty nodeSelector,
                      but not both. To exempt everything, disable the rule
                    rule: (has(self.nodeSelector) && (has(self.nodeSelector.matchLabels)
                      && size(self.nodeSelector.matchLabels) > 0 || has(self.nodeSelector.matchExpressions)
                      && size(self.nodeSelector.matchExpressions) > 0)) != has(self.objects)
                  - message: nodeSelector can be used only with the rules "wrong-architecture", "kubelet-skew", "unpooled-nodes", "stalled-pool", "paused-pool", "rhel-workers", "blocked-drain"
                    rule: has(self.objects) || self.rules.all(r, r in ["wrong-architecture", "kubelet-skew", "unpooled-nodes", "stalled-pool", "paused-pool", "rhel-workers", "blocked-drain"])
                  - message: objects can be used only with the rules "stalled-pool", "paused-pool", "blocked-drain", "unhealthy-operators", "blocking-webhook", "removed-apis", "incompatible-addons", "firing-alerts"
                    rule: '!has(self.objects) || self.rules.all(r, r in ["stalled-pool", "paused-pool", "blocked-drain", "unhealthy-operators", "blocking-webhook", "removed-apis", "incompatible-addons", "firing-alerts"])'
                maxItems: 64
                type: array
                x-kubernetes-list-type: atomic
              forbidForce:
                description: forbidForce, when true, refuses every request that sets
                  spec.desiredUpdate.force, as oc adm upgrade --force does.
                type: boolean
              freezes:
                description: |-
                  freezes lists periods in which no update can be requested, even during a maintenance window. If a freeze cannot be
                  parsed, minor updates are blocked and the Valid condition is False.
                items:
                  description: Freeze is a period in which no update can be requested.
                  properties:
                    from:
                      description: from is when the freeze begins, in RFC 3339 format,
                        such as 2027-11-20T00:00:00Z.
                      maxLength: 64
                      pattern: \S
                      type: string
                    reason:
                      description: reason is shown to users whose request is refused
                        because of the freeze.
                      maxLength: 1024
                      type: string
                    until:
                      description: until is when the freeze ends, in RFC 3339 format.
                      maxLength: 64
                      pattern: \S
                      type: string
                  required:
                  - from
                  - until
                  type: object
                maxItems: 64
                type: array
                x-kubernetes-list-type: atomic
              mode:
                description: |-
                  mode applies to every rule that does not set its own mode. With Enforce, the guard refuses a blocked update. With
                  Audit, the guard admits the update with a warning, and records that it would have been blocked. When mode is not set,
                  the guard's --mode flag applies.
                enum:
                - Enforce
                - Audit
                type: string
              rules:
                description: rules holds settings for individual rules.
                items:
                  description: RuleSetting changes how one rule is applied.
                  properties:
                    mode:
                      description: mode replaces spec.mode for this rule. The guard
                        does not run a rule that is Disabled.
                      enum:
                      - Enforce
                      - Audit
                      - Disabled
                      type: string
                    name:
                      description: name is the name of the rule, as it appears in
                        square brackets in the guard's messages.
                      enum:
                      - refused-request
                      - unknown-target
                      - wrong-architecture
                      - downgrade
                      - minor-skip
                      - allowed-versions
                      - unfinished-update
                      - not-upgradeable
                      - kubelet-skew
                      - unpooled-nodes
                      - stalled-pool
                      - paused-pool
                      - rhel-workers
                      - blocked-drain
                      - unhealthy-operators
                      - blocking-webhook
                      - failing-update
                      - unsupported-config
                      - removed-apis
                      - incompatible-addons
                      - not-recommended
                      - pre-release
                      - forced-update
                      - maintenance-window
                      - firing-alerts
                      type: string
                    overridable:
                      description: |-
                        overridable specifies whether an override can bypass this rule. When it is false, even an override of all rules does
                        not bypass the rule. The default is true.
                      type: boolean
                    strict:
                      description: strict, when true, makes the warnings of this rule
                        block the update. This also applies to patch (z-stream) updates.
                      type: boolean
                  required:
                  - name
                  type: object
                  x-kubernetes-validations:
                  - message: unknown-target cannot be Disabled, because the other
                      rules need to know the target version
                    rule: self.name != 'unknown-target' || !has(self.mode) || self.mode
                      != 'Disabled'
                maxItems: 32
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              twoPersonOverrides:
                description: |-
                  twoPersonOverrides, when true, requires that one user sets an override and that another user requests the update.
                  The override applies only if it matches status.override. The user who requests the update does not need permission
                  to override.
                  This setting has no effect while the guard is unavailable. One user who has permission to override can then still
                  request an update with an override of all rules.
                type: boolean
              windows:
                description: |-
                  windows lists the maintenance windows in which an update can be requested. When the list is empty, an update can be
                  requested at any time. A window limits only when the update is requested, so the update can continue after the window
                  closes. If a window cannot be parsed, minor updates are blocked and the Valid condition is False.
                items:
                  description: Window is a recurring maintenance window in which updates
                    can be requested.
                  properties:
                    duration:
                      description: |-
                        duration is how long the window stays open, such as 90m or 48h. It is measured in elapsed time, so a change to or from
                        daylight saving time does not affect it.
                      maxLength: 64
                      pattern: \S
                      type: string
                    schedule:
                      description: |-
                        schedule specifies when the window opens, in cron format: minute, hour, day of month, month and day of week. For
                        example, "0 22 * * SAT" means every Saturday at 22:00. All five fields must match, so "0 22 8-14 * SAT" means the
                        second Saturday of the month.
                      maxLength: 256
                      pattern: \S
                      type: string
                    timeZone:
                      description: timeZone is the time zone of the schedule, such
                        as Europe/Berlin. The default is UTC.
                      maxLength: 64
                      type: string
                  required:
                  - duration
                  - schedule
                  type: object
                maxItems: 32
                type: array
                x-kubernetes-list-type: atomic
            type: object
          status:
            description: status holds the guard's assessment of the cluster and its
              recent decisions. Only the guard writes it.
            properties:
              conditions:
                description: |-
                  conditions has four types. Valid is True if every field of the spec can be used.
                  NextMinorAllowed is True if no rule would block the next minor update in the mode Enforce, apart from windows and freezes.
                  FailurePolicyMatches is True if the failure policy of the webhook suits the mode.
                  Guarding is True if a webhook configuration sends updates to the guard, and the API server has reached the guard in the last two minutes.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              mode:
                description: mode is the global mode that is in force. It is spec.mode
                  if that is set, and otherwise the --mode flag of the guard.
                type: string
              observedSpec:
                description: observedSpec identifies the spec that the guard last
                  saw. The guard uses it to name the fields in the Event PolicyChanged.
                properties:
                  digests:
                    additionalProperties:
                      type: string
                    description: digests has a digest for each field that the spec
                      sets.
                    type: object
                  generation:
                    description: generation is the metadata.generation of the policy.
                    format: int64
                    type: integer
                required:
                - generation
                type: object
              override:
                description: override is the override that was last set on the ClusterVersion,
                  and the user who approved it by setting it.
                properties:
                  digest:
                    description: digest identifies the exact values of the annotations.
                    type: string
                  from:
                    description: from is the release that the override is limited
                      to.
                    type: string
                  reason:
                    description: reason is the reason that the user gave.
                    type: string
                  rules:
                    description: rules is the comma-separated list of rules that the
                      override waives, or "all".
                    type: string
                  target:
                    description: target is the version or image that the override
                      is for.
                    type: string
                  time:
                    description: time is when the override was set.
                    format: date-time
                    type: string
                  user:
                    description: user is the full name of the user who last set or
                      changed an annotation of the override.
                    type: string
                required:
                - digest
                - reason
                - rules
                - target
                - time
                - user
                type: object
              recent:
                description: recent holds the last 20 decisions, newest first.
                items:
                  description: Decision is the guard's answer to one request.
                  properties:
                    approvedBy:
                      description: approvedBy is the user who set the override that
                        waived a finding. It is not set if the guard did not see that
                        write.
                      type: string
                    blockedBy:
                      description: blockedBy names the rules that refused the request.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    forced:
                      description: forced is true if the request had force.
                      type: boolean
                    overridden:
                      description: overridden names the rules that an override waived.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    overrideReason:
                      description: overrideReason is the reason given for an override
                        that waived a finding.
                      type: string
                    policyGeneration:
                      description: policyGeneration is the metadata.generation of
                        the policy that the request was judged by.
                      format: int64
                      type: integer
                    rules:
                      description: rules names the rules that found something.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    since:
                      description: since is set when the same refusal was repeated,
                        and is the time of the first.
                      format: date-time
                      type: string
                    target:
                      description: target is the requested version, or an image whose
                        version is not known.
                      type: string
                    time:
                      description: time is when the request was judged.
                      format: date-time
                      type: string
                    user:
                      description: user is the user who made the request.
                      type: string
                    verdict:
                      description: verdict is allow, warn or deny.
                      type: string
                    wouldBeBlockedBy:
                      description: wouldBeBlockedBy names the rules that only audit
                        mode kept from refusing the request.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    wouldDeny:
                      description: wouldDeny is true if only audit mode kept the request
                        from being refused.
                      type: boolean
                  required:
                  - target
                  - time
                  - user
                  - verdict
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              updates:
                description: |-
                  updates is the assessment of the cluster. It has an entry for a stored request that the cluster has not accepted,
                  for the newest available patch (z-stream) update, for the next minor update, and for the update in progress.
                items:
                  description: AssessedUpdate is what the guard would answer if an
                    update were requested now.
                  properties:
                    findings:
                      description: findings holds what the rules found. If a rule
                        has many findings, the first few are listed, and one entry
                        counts the rest.
                      items:
                        description: Finding is one problem that a rule found.
                        properties:
                          blocks:
                            description: blocks is true if the finding refuses the
                              update. For UpdateInProgress, it is true if the finding
                              is blocking the update now.
                            type: boolean
                          fix:
                            description: fix says what to do about it.
                            type: string
                          message:
                            description: message says what is wrong.
                            type: string
                          reason:
                            description: reason is a stable CamelCase code for the
                              kind of problem. The manual lists the reasons of each
                              rule.
                            type: string
                          rule:
                            description: rule is the name of the rule.
                            type: string
                          wouldBlock:
                            description: wouldBlock is true if only audit mode keeps
                              the finding from refusing the update.
                            type: boolean
                        required:
                        - blocks
                        - message
                        - rule
                        type: object
                      type: array
                      x-kubernetes-list-type: atomic
                    notChecked:
                      description: notChecked names the rules that can block and lacked
                        data.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    occasion:
                      description: occasion is StoredRequest, NewestPatch, NextMinor
                        or UpdateInProgress.
                      type: string
                    pools:
                      description: pools is set for UpdateInProgress.
                      items:
                        description: PoolProgress is how far an update has got in
                          one MachineConfigPool.
                        properties:
                          name:
                            description: name is the name of the pool.
                            type: string
                          paused:
                            description: paused is true if the pool is paused.
                            type: boolean
                          total:
                            description: total counts the pool's nodes, except for
                              nodes that are joining the cluster or are exempt.
                            type: integer
                          updated:
                            description: updated counts the nodes that run the pool's
                              config and the release's kubelet.
                            type: integer
                        required:
                        - name
                        - paused
                        - total
                        - updated
                        type: object
                      type: array
                      x-kubernetes-list-type: atomic
                    skipped:
                      description: skipped holds the other rules that lacked data.
                        These rules do not change the verdict.
                      items:
                        description: SkippedRule is a rule that cannot block and that
                          lacked some or all of its data.
                        properties:
                          rule:
                            description: rule is the name of the rule.
                            type: string
                          why:
                            description: why says what could not be read.
                            type: string
                        required:
                        - rule
                        - why
                        type: object
                      type: array
                      x-kubernetes-list-type: atomic
                    state:
                      description: 'state is set for UpdateInProgress: progressing,
                        stuck, paused or unknown. A complete update has no entry.'
                      type: string
                    target:
                      description: target is a version, a minor version such as 4.19
                        if none of its releases is available, or an image whose version
                        is not known.
                      type: string
                    verdict:
                      description: verdict is allow, warn or deny.
                      type: string
                    wouldDeny:
                      description: wouldDeny is true if only audit mode keeps the
                        update from being refused.
                      type: boolean
                  required:
                  - occasion
                  - target
                  - verdict
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              version:
                description: version is the release and the commit of the guard that
                  wrote this status.
                type: string
            type: object
        type: object
        x-kubernetes-validations:
        - message: a cluster can have only one UpgradePolicy, and its name must be
            'cluster'
          rule: self.metadata.name == 'cluster'
    served: true
    storage: true
    subresources:
      status: {}
