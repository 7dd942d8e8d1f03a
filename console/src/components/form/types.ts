export type FormValues = Record<string, unknown>;

export interface FieldDefinition {
  /** The location of the field's value in the form values, such as `config.tools.mcp`. */
  path: string;
  label: string;
  /**
   * Defaults to `text`. A `list` is an array of strings, entered with commas between them. An
   * `array` is an array of objects, each edited with `fields`.
   */
  type?:
    'text' | 'password' | 'textarea' | 'number' | 'checkbox' | 'select' | 'list' | 'json' | 'array';
  hint?: string;
  placeholder?: string;
  /** The options of a `select`, or the autocomplete suggestions of a `text` field. */
  options?: string[];
  /** The fields of each element of an `array`, with paths relative to the element. */
  fields?: FieldDefinition[];
  /** The state that a `checkbox` displays while its value is undefined. */
  defaultChecked?: boolean;
  /**
   * The path of the object that this field is the discriminator of. Changing the field clears the
   * object's other properties.
   */
  discriminatorOf?: string;
  fullWidth?: boolean;
  disabled?: boolean;
}

/** Fields by section heading. The section with an empty key has no heading. */
export type FormSections = Record<string, FieldDefinition[]>;
