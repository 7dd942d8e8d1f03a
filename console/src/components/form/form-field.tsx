import { type ChangeEvent, useId, useState } from 'react';
import { getCodec } from './codecs';
import type { FieldDefinition } from './types';

interface FormFieldProps {
  field: FieldDefinition;
  value: unknown;
  /** The validation error from the last submission. A parse error takes precedence. */
  submitError?: string;
  /** Receives undefined when the input is blank. Not called while the text cannot be parsed. */
  onChange: (value: unknown) => void;
}

/** The text as typed, so that an incomplete input such as `1.` is not reformatted. */
interface Draft {
  text: string;
  /** The draft is ignored once the field's value differs from this. */
  value: unknown;
  parseError?: string;
}

type TextControl = HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement;

export function FormField({ field, value, submitError, onChange }: FormFieldProps) {
  const { label, hint, placeholder, options, disabled } = field;
  const id = useId();
  const [storedDraft, setDraft] = useState<Draft>();
  // The API accepts list items that comma-separated text cannot represent, such as objects.
  // This is decided on mount so that the control does not change while the user types.
  const [requiresJson] = useState(
    field.type === 'list' &&
      Array.isArray(value) &&
      value.some((item) => typeof item !== 'string' || item.includes(',')),
  );
  const type = requiresJson ? 'json' : (field.type ?? 'text');
  const isMultiline = type === 'textarea' || type === 'json';
  const codec = getCodec(type);
  const draft = storedDraft?.value === value ? storedDraft : undefined;
  const text = draft?.text ?? (value === undefined ? '' : codec.format(value));
  const errorMessage = draft?.parseError ?? submitError;
  const helpTextId = `${id}-help`;
  const datalistId = `${id}-options`;

  function handleTextChange({ target }: ChangeEvent<TextControl>) {
    try {
      const parsedValue = target.value.trim() ? codec.parse(target.value) : undefined;
      target.setCustomValidity('');
      setDraft({ text: target.value, value: parsedValue });
      onChange(parsedValue);
    } catch (error) {
      const parseError = (error as Error).message;
      target.setCustomValidity(parseError);
      setDraft({ text: target.value, value, parseError });
    }
  }

  function renderControl() {
    const controlProps = {
      id,
      disabled,
      'aria-invalid': Boolean(errorMessage),
      'aria-describedby': helpTextId,
    };
    if (type === 'checkbox')
      return (
        <input
          {...controlProps}
          type="checkbox"
          checked={Boolean(value ?? field.defaultChecked)}
          onChange={(event) => onChange(event.target.checked)}
        />
      );

    const textProps = { ...controlProps, placeholder, value: text, onChange: handleTextChange };
    if (type === 'select')
      return (
        <select {...textProps}>
          {placeholder && <option value="">{placeholder}</option>}
          {options?.map((option) => (
            <option key={option}>{option}</option>
          ))}
        </select>
      );
    if (isMultiline) return <textarea {...textProps} spellCheck={type === 'textarea'} />;
    return (
      <input
        {...textProps}
        type={type === 'password' ? 'password' : 'text'}
        autoComplete={type === 'password' ? 'new-password' : 'off'}
        spellCheck={false}
        list={options && datalistId}
      />
    );
  }

  return (
    <div className={`field field-${type} ${isMultiline || field.fullWidth ? 'full-width' : ''}`}>
      <label htmlFor={id}>{label}</label>
      {renderControl()}
      {type !== 'select' && options && (
        <datalist id={datalistId}>
          {options.map((option) => (
            <option key={option} value={option} />
          ))}
        </datalist>
      )}
      <small id={helpTextId} className={errorMessage ? 'error-text' : 'muted'}>
        {errorMessage ?? hint}
      </small>
    </div>
  );
}
