# Run by `make test-alerts`. The job "loops" has each problem for good, and "recovers" for ten minutes.
rule_files:
  - ../alerts.yaml
tests:
  - interval: 1m
    input_series:
      - series: statusquo_braked_objects{job="loops", group="example.com", kind="Widget", mode="on"}
        values: 2+0x70
      - series: statusquo_braked_objects{job="recovers", group="example.com", kind="Widget", mode="on"}
        values: 2+0x9 0+0x60
      - series: statusquo_delayed_requests_total{job="loops", controller="widget", cause="spin", mode="on"}
        values: 0+2x70
      - series: statusquo_delayed_requests_total{job="recovers", controller="widget", cause="spin", mode="on"}
        values: 0+2x9 18+0x60
      - series: statusquo_mode{job="loops", mode="off"}
        values: 1+0x70
      - series: statusquo_mode{job="recovers", mode="off"}
        values: 1+0x9 0+0x60
      - series: statusquo_proxy_requests_total{job="loops"}
        values: 0+0x70
      - series: statusquo_proxy_requests_in_flight{job="loops"}
        values: 0+0x70
      - series: statusquo_proxy_requests_total{job="recovers"}
        values: 0+0x9 1+1x60
      - series: statusquo_proxy_requests_in_flight{job="recovers"}
        values: 0+0x70
      - series: statusquo_proxy_requests_total{job="only-watches"}
        values: 2+0x70
      - series: statusquo_proxy_requests_in_flight{job="only-watches"}
        values: 1+0x70
    promql_expr_test:
      - expr: count by (alertname, job) (ALERTS{alertstate="firing"})
        eval_time: 14m
        exp_samples: []
      - expr: count by (alertname, job) (ALERTS{alertstate="firing"})
        eval_time: 65m
        exp_samples:
          - {labels: '{alertname="ControllerLoop", job="loops"}', value: 1}
          - {labels: '{alertname="ControllerSpin", job="loops"}', value: 1}
          - {labels: '{alertname="StatusquoIsOff", job="loops"}', value: 1}
          - {labels: '{alertname="StatusquoProxyGetsNoTraffic", job="loops"}', value: 1}
