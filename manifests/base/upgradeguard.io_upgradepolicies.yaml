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
          UpgradePolicy tunes how upgrade-guard judges changes to the ClusterVersion's spec.desiredUpdate,
          and shows in its status what the guard would say today. There is one, named "cluster".
          The guard works without it, and never creates it or writes its spec.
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
            description: spec is the cluster admin's. Every field is optional.
            properties:
              allowedVersions:
                description: |-
                  allowedVersions limits targets to a version constraint, such as "<4.21, !=4.20.3".
                  A comma means "and", and || means "or". A target's pre-release part is ignored.
                  A range is written "4.18 - 4.20", with the spaces.
                  A constraint that does not parse, or has a pre-release part, blocks minor updates and sets the condition Valid=False.
                  Quote it in YAML, where an unquoted !=4.20.3 is a tag on an empty string. To allow any version, leave the field out.
                maxLength: 512
                minLength: 1
                type: string
              exemptions:
                description: exemptions make some rules ignore some nodes, or some
                  other objects.
                items:
                  description: Exemption makes some rules ignore some nodes, or some
                    other objects.
                  properties:
                    expires:
                      description: expires is when the exemption ends, such as 2027-03-01T00:00:00Z.
                        When unset, it does not.
                      format: date-time
                      pattern: ^[1-9]\d{3}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-][01]\d:[0-5]\d)$
                      type: string
                    nodeSelector:
                      description: |-
                        nodeSelector selects the nodes. An exemption has either this or objects.
                        One that does not parse exempts nothing and sets the condition Valid=False.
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
                        objects are patterns, such as "ci/*", for what findings list as their objects: NAMESPACE/NAME, or NAME alone.
                        A * does not match the slash. A pattern that does not parse exempts nothing and sets the condition Valid=False.
                      items:
                        maxLength: 512
                        pattern: \S
                        type: string
                      maxItems: 64
                      minItems: 1
                      type: array
                      x-kubernetes-list-type: atomic
                    reason:
                      description: reason tells the next admin why they are exempt.
                      maxLength: 1024
                      pattern: \S
                      type: string
                    rules:
                      description: rules names the rules that ignore them. Only rules
                        that look at nodes, or that name objects, can be named.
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
                  - message: 'needs either objects or a nodeSelector, which must not
                      be empty: to exempt everything, disable the rule'
                    rule: (has(self.nodeSelector) && (has(self.nodeSelector.matchLabels)
                      && size(self.nodeSelector.matchLabels) > 0 || has(self.nodeSelector.matchExpressions)
                      && size(self.nodeSelector.matchExpressions) > 0)) != has(self.objects)
                  - message: a nodeSelector exempts only from the rules "wrong-architecture", "kubelet-skew", "unpooled-nodes", "stalled-pool", "paused-pool", "rhel-workers", "blocked-drain"
                    rule: has(self.objects) || self.rules.all(r, r in ["wrong-architecture", "kubelet-skew", "unpooled-nodes", "stalled-pool", "paused-pool", "rhel-workers", "blocked-drain"])
                  - message: objects are exempt only from the rules "stalled-pool", "paused-pool", "blocked-drain", "unhealthy-operators", "blocking-webhook", "removed-apis", "incompatible-addons"
                    rule: '!has(self.objects) || self.rules.all(r, r in ["stalled-pool", "paused-pool", "blocked-drain", "unhealthy-operators", "blocking-webhook", "removed-apis", "incompatible-addons"])'
                maxItems: 64
                type: array
                x-kubernetes-list-type: atomic
              forbidForce:
                description: forbidForce refuses any request that has force, as oc
                  adm upgrade --force sets it.
                type: boolean
              freezes:
                description: |-
                  freezes are periods in which no update may be requested, even in a window.
                  One that does not parse blocks minor updates and sets the condition Valid=False.
                items:
                  description: Freeze is a period in which no update may be requested.
                  properties:
                    from:
                      description: from is when the freeze begins, in RFC 3339, such
                        as 2027-11-20T00:00:00Z.
                      maxLength: 64
                      pattern: \S
                      type: string
                    reason:
                      description: reason is shown to whoever is refused.
                      maxLength: 1024
                      type: string
                    until:
                      description: until is when it ends, in the same form.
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
                  mode applies to every rule that has none of its own. Enforce refuses a blocked update.
                  Audit admits it, with a warning and a record that it would have been blocked.
                  When unset, the guard's --mode flag decides.
                enum:
                - Enforce
                - Audit
                type: string
              rules:
                description: rules changes how single rules are applied.
                items:
                  description: RuleSetting changes how one rule is applied.
                  properties:
                    mode:
                      description: mode replaces the global mode for this rule. A
                        Disabled rule is not run.
                      enum:
                      - Enforce
                      - Audit
                      - Disabled
                      type: string
                    name:
                      description: name is the rule's name, as it appears in square
                        brackets in the guard's answers.
                      enum:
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
                      - removed-apis
                      - incompatible-addons
                      - not-recommended
                      - pre-release
                      - forced-update
                      - maintenance-window
                      type: string
                    overridable:
                      description: overridable, if false, keeps any override from
                        waiving the rule, even one of all rules. When unset, it is
                        true.
                      type: boolean
                    strict:
                      description: strict makes the rule's warnings block too, on
                        patch updates as well.
                      type: boolean
                  required:
                  - name
                  type: object
                  x-kubernetes-validations:
                  - message: 'unknown-target cannot be Disabled: no other rule can
                      run without a target'
                    rule: self.name != 'unknown-target' || !has(self.mode) || self.mode
                      != 'Disabled'
                maxItems: 32
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              windows:
                description: |-
                  windows are the only times at which an update may be requested. With none, it may be at any time.
                  They govern the request, not how long the update then runs.
                  One that does not parse blocks minor updates and sets the condition Valid=False.
                items:
                  description: Window is a time, repeated on a schedule, in which
                    updates may be requested.
                  properties:
                    duration:
                      description: duration is how long it stays open, such as 90m
                        or 48h. It is elapsed time, whatever the clocks do meanwhile.
                      maxLength: 64
                      pattern: \S
                      type: string
                    schedule:
                      description: |-
                        schedule says when the window opens, in cron's five fields: minute, hour, day of month, month and day of week.
                        "0 22 * * SAT" is Saturdays at 22:00. All five must match, so "0 22 8-14 * SAT" is the second Saturday of the month.
                      maxLength: 256
                      pattern: \S
                      type: string
                    timeZone:
                      description: timeZone is the schedule's, such as Europe/Berlin.
                        When unset, it is UTC.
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
            description: status is written by the guard.
            properties:
              conditions:
                description: |-
                  conditions are Valid (every part of the spec is usable), NextMinorAllowed (enforcing would not
                  block the next minor, at a time that the windows and freezes allow),
                  FailurePolicyMatches (the webhook fails closed exactly when the mode is Enforce)
                  and Guarding (a webhook configuration sends requests to the guard).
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
                description: 'mode is the global mode in force: spec.mode, or else
                  the guard''s --mode flag.'
                type: string
              recent:
                description: recent holds the last 20 decisions, newest first.
                items:
                  description: Decision is the guard's answer to one request.
                  properties:
                    blockedBy:
                      description: blockedBy names those of the rules that refused
                        the request.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    forced:
                      description: forced is true if the request had force.
                      type: boolean
                    overridden:
                      description: overridden names those of the rules that an override
                        waived.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    overrideReason:
                      description: overrideReason is the reason given for an override
                        that waived a finding.
                      type: string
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
                      description: target is the version asked for, or an image that
                        could not be named.
                      type: string
                    time:
                      description: time is when the request was judged.
                      format: date-time
                      type: string
                    user:
                      description: user is who asked.
                      type: string
                    verdict:
                      description: verdict is allow, warn or deny.
                      type: string
                    wouldBeBlockedBy:
                      description: wouldBeBlockedBy names those of the rules that
                        only audit mode kept from refusing the request.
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
                  updates holds a standing verdict on the stored request while the cluster has not accepted it,
                  on the newest patch on offer, on the next minor, offered or not, and on the update under way, if there is one.
                items:
                  description: StandingVerdict is what the guard would answer if an
                    update were requested now.
                  properties:
                    findings:
                      description: findings holds what the rules found. Beyond a few
                        for each rule, one entry counts the rest.
                      items:
                        description: Finding is one problem that a rule found.
                        properties:
                          blocks:
                            description: blocks is true if the finding refuses the
                              update or, for UpdateInProgress, holds it now.
                            type: boolean
                          fix:
                            description: fix says what to do about it.
                            type: string
                          message:
                            description: message says what is wrong.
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
                      description: notChecked names the rules that can block, and
                        lacked data.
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
                            description: total counts the pool's nodes, less those
                              that are joining or exempt.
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
                        They change no verdict.
                      items:
                        description: SkippedRule is a rule that cannot block, and
                          that lacked some or all of its data.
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
                      description: target is a version, a bare minor if none of its
                        releases is on offer, or an image that could not be named.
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
            type: object
        type: object
        x-kubernetes-validations:
        - message: a cluster has one UpgradePolicy, and its name must be 'cluster'
          rule: self.metadata.name == 'cluster'
    served: true
    storage: true
    subresources:
      status: {}
