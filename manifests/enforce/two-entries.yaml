# Splits the one entry in two, with the same handler. Each request takes exactly one:
# the second expression is the first behind a "!", and a test keeps it so.
- {op: copy, from: /webhooks/0, path: /webhooks/-}

- {op: replace, path: /webhooks/1/name, value: repair.clusterversion.upgradeguard.io}
- op: add
  path: /webhooks/1/matchConditions/-
  value:
    name: is-a-patch-or-an-authorized-override-of-all-rules
    expression: |-
      [has(object.spec.desiredUpdate) ? object.spec.desiredUpdate : {}].all(update,
      [has(object.metadata.annotations) ? object.metadata.annotations : {}].all(now,
      [has(oldObject.metadata.annotations) ? oldObject.metadata.annotations : {}].all(before,
      [['upgradeguard.io/override', 'upgradeguard.io/override-rules', 'upgradeguard.io/override-reason']].all(keys,
      ['upgradeguard.io/override-from'].all(fromKey,
      [fromKey in now ? now[fromKey] : ''].all(from,
        // The first of these is the current version.
        [!has(oldObject.status) ? [] : ([oldObject.status.desired] + (has(oldObject.status.history) ? oldObject.status.history : []))
          .filter(r, has(r.version) && r.version != '').map(r, r.version)].all(versions,
        // The stated version is in the current minor.
        ['version' in update && size(versions) > 0 && [versions[0].split('.')].all(parts,
          size(parts) > 2 && update['version'].startsWith(parts[0] + '.' + parts[1] + '.'))].all(patch,
        // An override of all rules, with a reason, is for this target and has not lapsed.
        [keys.all(k, k in now && now[k].trim() != '') && now[keys[1]].trim() == 'all' && now[keys[2]].trim() != '...' &&
          (from == '' || size(versions) > 0 && from.trim() == versions[0]) &&
          ['version', 'image'].exists(f, f in update && update[f] == now[keys[0]])].all(overridden,
        // An override is being set or changed.
        [keys.exists(k, k in now && now[k] != '' && !(k in before && before[k] == now[k])) ||
          from != (fromKey in before ? before[fromKey] : '') && (from != '' || keys[0] in now && now[keys[0]] != '')].all(written,
          patch && !written || (patch || overridden) &&
            authorizer.group('upgradeguard.io').resource('upgradepolicies').name('cluster').check('override').allowed()
      ))))))))))

- {op: replace, path: /webhooks/0/failurePolicy, value: Fail}
- op: add
  path: /webhooks/0/matchConditions/-
  value:
    name: is-anything-else
    expression: |-
      ![has(object.spec.desiredUpdate) ? object.spec.desiredUpdate : {}].all(update,
      [has(object.metadata.annotations) ? object.metadata.annotations : {}].all(now,
      [has(oldObject.metadata.annotations) ? oldObject.metadata.annotations : {}].all(before,
      [['upgradeguard.io/override', 'upgradeguard.io/override-rules', 'upgradeguard.io/override-reason']].all(keys,
      ['upgradeguard.io/override-from'].all(fromKey,
      [fromKey in now ? now[fromKey] : ''].all(from,
        // The first of these is the current version.
        [!has(oldObject.status) ? [] : ([oldObject.status.desired] + (has(oldObject.status.history) ? oldObject.status.history : []))
          .filter(r, has(r.version) && r.version != '').map(r, r.version)].all(versions,
        // The stated version is in the current minor.
        ['version' in update && size(versions) > 0 && [versions[0].split('.')].all(parts,
          size(parts) > 2 && update['version'].startsWith(parts[0] + '.' + parts[1] + '.'))].all(patch,
        // An override of all rules, with a reason, is for this target and has not lapsed.
        [keys.all(k, k in now && now[k].trim() != '') && now[keys[1]].trim() == 'all' && now[keys[2]].trim() != '...' &&
          (from == '' || size(versions) > 0 && from.trim() == versions[0]) &&
          ['version', 'image'].exists(f, f in update && update[f] == now[keys[0]])].all(overridden,
        // An override is being set or changed.
        [keys.exists(k, k in now && now[k] != '' && !(k in before && before[k] == now[k])) ||
          from != (fromKey in before ? before[fromKey] : '') && (from != '' || keys[0] in now && now[keys[0]] != '')].all(written,
          patch && !written || (patch || overridden) &&
            authorizer.group('upgradeguard.io').resource('upgradepolicies').name('cluster').check('override').allowed()
      ))))))))))
