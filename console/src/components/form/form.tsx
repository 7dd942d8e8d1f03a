import { type SubmitEvent, useEffect, useRef, useState } from 'react';
import { useExclusiveMutation } from '../../hooks/use-exclusive-mutation';
import { ApiError } from '../../lib/api';
import { getAtPath, isPathWithin, setAtPath } from '../../lib/object-path';
import { ErrorAlert } from '../error-alert';
import { FormField } from './form-field';
import type { FieldDefinition, FormSections, FormValues } from './types';

interface FormProps<Result> {
  /** Properties that have no field are submitted unchanged. */
  initialValues: FormValues;
  getSections: (values: FormValues) => FormSections;
  submitLabel: string;
  onSubmit: (values: FormValues) => Promise<Result>;
  onSuccess: (result: Result) => unknown;
  onCancel: () => unknown;
}

const JSON_MODE_SECTIONS: FormSections = {
  '': [{ path: '', label: 'Definition', type: 'json', hint: 'Every field of the admin API' }],
};

/**
 * A form generated from field definitions. Validation is left to the server: when `onSubmit`
 * rejects with an `ApiError`, each violation is displayed at the field with the matching path.
 */
export function Form<Result>({
  initialValues,
  getSections,
  submitLabel,
  onSubmit,
  onSuccess,
  onCancel,
}: FormProps<Result>) {
  const [values, setValues] = useState(initialValues);
  const [isJsonMode, setIsJsonMode] = useState(false);
  const formRef = useRef<HTMLFormElement>(null);
  const mutation = useExclusiveMutation({
    mutationFn: onSubmit,
    onSuccess: (result) => void onSuccess(result),
  });
  useEffect(() => {
    formRef.current?.querySelector<HTMLElement>('[aria-invalid=true]')?.focus();
  }, [mutation.error]);

  const violations = mutation.error instanceof ApiError ? mutation.error.violations : [];
  // `renderField` removes the violations that it displays. The rest go in the form-level alert.
  const unmatchedViolations = new Set(violations);

  function setFieldValue(path: string, value: unknown) {
    setValues((setAtPath(values, path, value) ?? {}) as FormValues);
  }

  function handleFieldChange({ discriminatorOf }: FieldDefinition, path: string, value: unknown) {
    if (!discriminatorOf) return setFieldValue(path, value);
    const relativePath = path.slice(discriminatorOf.length);
    setFieldValue(discriminatorOf, setAtPath(undefined, relativePath, value));
  }

  function handleSubmit(event: SubmitEvent) {
    event.preventDefault();
    mutation.mutate(values);
  }

  function toggleJsonMode() {
    if (formRef.current?.reportValidity()) setIsJsonMode(!isJsonMode);
  }

  function renderField(field: FieldDefinition, pathPrefix = '') {
    const path = pathPrefix + field.path;
    if (field.type === 'array') return renderArrayField(field, path);
    const fieldViolations = violations.filter((violation) => isPathWithin(violation.field, path));
    for (const violation of fieldViolations) unmatchedViolations.delete(violation);
    return (
      <FormField
        key={path}
        field={field}
        value={getAtPath(values, path)}
        submitError={fieldViolations.map(({ description }) => description).join('; ') || undefined}
        onChange={(value) => handleFieldChange(field, path, value)}
      />
    );
  }

  function renderArrayField({ label, fields = [] }: FieldDefinition, path: string) {
    const value = getAtPath(values, path);
    const items: unknown[] = Array.isArray(value) ? value : [];

    function setItems(nextItems: unknown[]) {
      // Violations refer to items by index, so they are stale once an item is added or removed.
      mutation.reset();
      setFieldValue(path, nextItems);
    }

    return (
      <div key={path} className="full-width">
        {items.map((_, index) => (
          <fieldset
            key={`${items.length} ${index}`}
            className="field-grid array-item"
            aria-label={`${label} ${index + 1}`}
          >
            {fields.map((field) => renderField(field, `${path}[${index}].`))}
            <button
              type="button"
              className="remove-button"
              aria-label={`Remove ${label} ${index + 1}`}
              onClick={() => setItems(items.toSpliced(index, 1))}
            >
              ×
            </button>
          </fieldset>
        ))}
        <button type="button" onClick={() => setItems([...items, {}])}>
          Add a {label}
        </button>
      </div>
    );
  }

  /** Must be called after the fields are rendered. */
  function getFormError(): Error | null {
    if (violations.length === 0) return mutation.error;
    const messages = [...unmatchedViolations].map(
      ({ field, description }) => `${field}: ${description}`,
    );
    return messages.length > 0 ? new Error(messages.join('; ')) : null;
  }

  const sections = isJsonMode ? JSON_MODE_SECTIONS : getSections(values);
  const fieldsets = Object.entries(sections).map(([heading, fields]) => (
    <fieldset key={heading} className="field-grid">
      {heading && <legend>{heading}</legend>}
      {fields.map((field) => renderField(field))}
    </fieldset>
  ));

  return (
    <form ref={formRef} onSubmit={handleSubmit}>
      {fieldsets}
      <ErrorAlert error={getFormError()} />
      <footer className="row">
        <button type="button" className="ghost" onClick={toggleJsonMode}>
          {isJsonMode ? 'Edit as a form' : 'Edit as JSON'}
        </button>
        <button type="button" onClick={onCancel}>
          Cancel
        </button>
        <button className="primary" disabled={mutation.isPending}>
          {mutation.isPending ? 'Saving…' : submitLabel}
        </button>
      </footer>
    </form>
  );
}
