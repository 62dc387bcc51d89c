spec:
  group: example.com
  names: {kind: Shelf, singular: shelf}
  versions:
  - name: v1
    schema:
      openAPIV3Schema:
        description: "A shelf\nholds boxes."
        type: object
        properties:
          kind: {type: string}
          spec:
            type: object
            default: {}
            required: [mode]
            x-kubernetes-validations:
            - {rule: "true", fieldPath: .mode, message: cannot be Open beside tags}
            properties:
              mode: {type: string, enum: [Open, Shut], default: Shut, description: this | that}
              tags: {type: object, maxProperties: 4, additionalProperties: {type: string}}
              bigBoxes:
                type: array
                minItems: 1
                maxItems: 8
                x-kubernetes-list-map-keys: [name]
                x-kubernetes-validations:
                - {rule: "true", message: sizes must differ}
                items:
                  type: object
                  properties:
                    name: {type: string, maxLength: 63}
                    size: {type: integer, minimum: 1000000}
