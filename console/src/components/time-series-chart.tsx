import { type KeyboardEvent, useState } from 'react';
import { formatTimeOfDay } from '../lib/format';
import type { Tone } from '../lib/status';

export interface Series {
  name: string;
  tone: Tone;
  /** One value per timestamp. Null leaves a gap. */
  values: (number | null)[];
}

interface TimeSeriesChartProps {
  type: 'stacked-bar' | 'line';
  timestamps: string[];
  series: Series[];
  formatValue: (value: number) => string;
}

/** The height of the SVG view box. Its width is one unit per timestamp. */
const HEIGHT = 100;
const BAR_MARGIN = 0.12;

/** Rounds up to an even multiple of a power of ten, so that the middle tick is an integer. */
function getAxisMax(maxValue: number): number {
  const magnitude = 10 ** Math.floor(Math.log10(Math.max(maxValue, 2)));
  return ([2, 4, 6, 8, 10].find((factor) => factor * magnitude >= maxValue) ?? 10) * magnitude;
}

function sumValuesAt(series: Series[], index: number): number {
  return series.reduce((sum, { values }) => sum + (values[index] ?? 0), 0);
}

export function TimeSeriesChart({ type, timestamps, series, formatValue }: TimeSeriesChartProps) {
  const [activeIndex, setActiveIndex] = useState<number>();
  const plottedValues =
    type === 'stacked-bar'
      ? timestamps.map((_, index) => sumValuesAt(series, index))
      : series.flatMap(({ values }) => values);
  const maxValue = Math.max(0, ...plottedValues.map(Number));
  const axisMax = getAxisMax(maxValue);
  const scaleY = (value: number) => HEIGHT - (HEIGHT * value) / axisMax;

  function renderLine({ name, tone, values }: Series) {
    const segments = values.map((value, index) => {
      if (value === null) return '';
      const command = values[index - 1] == null ? 'M' : 'L';
      // The zero-length `h0` segment makes an isolated point visible as a dot.
      return `${command}${index + 0.5} ${scaleY(value)}h0`;
    });
    return <path key={name} className={`tone-${tone}`} d={segments.join('')} />;
  }

  function renderBars({ tone, values }: Series, seriesIndex: number) {
    const stackedSeries = series.slice(0, seriesIndex + 1);
    return values.map((value, index) =>
      value ? (
        <rect
          key={`${seriesIndex} ${index}`}
          className={`tone-${tone}`}
          x={index + BAR_MARGIN}
          width={1 - 2 * BAR_MARGIN}
          y={scaleY(sumValuesAt(stackedSeries, index))}
          height={HEIGHT - scaleY(value)}
        />
      ) : null,
    );
  }

  function handleKeyDown({ key }: KeyboardEvent) {
    if (key !== 'ArrowLeft' && key !== 'ArrowRight') return;
    const nextIndex = (activeIndex ?? timestamps.length) + (key === 'ArrowLeft' ? -1 : 1);
    setActiveIndex(Math.max(0, Math.min(timestamps.length - 1, nextIndex)));
  }

  return (
    <figure className="chart">
      <div className="axis">
        {[axisMax, axisMax / 2, 0].map((tick) => (
          <span key={tick}>{formatValue(tick)}</span>
        ))}
      </div>
      <svg
        viewBox={`0 0 ${timestamps.length} ${HEIGHT}`}
        preserveAspectRatio="none"
        role="img"
        aria-label={`${series.map(({ name }) => name).join(', ')}: at most ${formatValue(maxValue)}. Arrow keys read the values.`}
        tabIndex={0}
        onKeyDown={handleKeyDown}
        onBlur={() => setActiveIndex(undefined)}
        onPointerLeave={() => setActiveIndex(undefined)}
      >
        {[0, HEIGHT / 2, HEIGHT].map((y) => (
          <line key={y} x2={timestamps.length} y1={y} y2={y} className="gridline" />
        ))}
        {type === 'line' ? series.map(renderLine) : series.map(renderBars)}
        {timestamps.map((timestamp, index) => (
          <rect
            key={timestamp}
            className={index === activeIndex ? 'hover-target active' : 'hover-target'}
            x={index}
            width={1}
            height={HEIGHT}
            onPointerEnter={() => setActiveIndex(index)}
          />
        ))}
      </svg>
      <figcaption aria-live="polite">
        <span>{formatTimeOfDay(timestamps[activeIndex ?? 0] ?? '', 'short')}</span>
        <span className="row">
          {series.map(({ name, tone, values }) => (
            <span key={name} className={`legend tone-${tone}`}>
              {name}{' '}
              {activeIndex !== undefined && (
                <b>{values[activeIndex] == null ? '–' : formatValue(values[activeIndex])}</b>
              )}
            </span>
          ))}
        </span>
        <span>{activeIndex === undefined && 'now'}</span>
      </figcaption>
    </figure>
  );
}
