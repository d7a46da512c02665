# Prometheus rules for controllers that use statusquo. For prometheus-operator, put
# the groups under the spec of a PrometheusRule.
groups:
  - name: statusquo
    rules:
      - alert: ControllerLoop
        expr: sum by (job, group, kind, mode) (statusquo_braked_objects) > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "{{ $value }} objects of kind {{ $labels.kind }} are in a loop"
          description: >-
            The brake delays their reconciles, which does not fix the loop.
            The controller's log names the objects and the cause.
      - alert: ControllerSpin
        # A spin is delayed twice a minute by default.
        expr: sum by (job, controller, mode) (rate(statusquo_delayed_requests_total{cause="spin"}[5m])) > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "Controller {{ $labels.controller }} reconciles objects that do not change, again and again"
          description: >-
            Look for a RequeueAfter that is already over. In a provider, look for a value that
            the cloud spells differently from the spec. The controller's log names the objects.
      - alert: StatusquoIsOff
        expr: max by (job) (statusquo_mode{mode="off"}) == 1
        for: 1h
        labels:
          severity: info
        annotations:
          summary: "statusquo is switched off in {{ $labels.job }}"
          description: STATUSQUO_MODE is "off", or is mistyped. If it is mistyped, standard error says so.
      - alert: StatusquoProxyGetsNoTraffic
        # A quiet controller still has a watch open.
        expr: rate(statusquo_proxy_requests_total[5m]) == 0 and statusquo_proxy_requests_in_flight == 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "No request comes through statusquo-proxy at {{ $labels.instance }}"
          description: >-
            The controller goes around the proxy, or has lost it and handles nothing. Look for
            failed connections in the controller's log, and check that it mounts --credentials-dir.
