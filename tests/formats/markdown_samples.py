"""A page of each dialect. What has to be translated is in lower case, and much else is "keep"."""

GITHUB = r"""---
title: a title
description: >
  two lines
  of text
slug: keep
---
underlined
==========

## fruit & nuts ##

see [the fruit](#fruit--nuts), [short], [collapsed][], [full][short] and ![short].
a *wrapped*, __strong__, ~~struck~~ line with `keep`, <https://keep.org> and https://keep.org/_keep~1.
[![a badge](keep.svg "its title")](keep.html) costs $5 and $6[^keep], or <kbd>keep &lt;b&gt;</kbd>

> [!NOTE]
> an alert that
> goes on\
> after a break with <abbr
> title="a hint">a tag</abbr>
>
> <p align="keep">
>   html in a quote
>   <img src="keep.png" alt="a picture">
> </p>

- [x] a task
  1. <div>
     html in a list
     </div>

| left | a \| b |
|:--|--:|
| one `keep\|keep` | 12 |

the set $\{keep\}$ and $`keep`$

$$
\text{keep} = x_i
$$

    keep indented

```sh
keep fenced
```

<!-- keep -->

[^keep]: a footnote
    that goes on

    in a second paragraph

[short]: keep.md "the title of a reference"
[collapsed]: keep.md
"""
MDX = r"""---
sidebar_label: a label
---
import Tabs from 'keep';
export const Keep = ({keep}) => {
  const a = "keep }";

  return <b>{keep}</b>;
};

# the page

## with an id {/* #keep */}

{/* keep

keep */}

<Tabs groupId="keep"
      values={[{value: 'keep >'}]}>
    <TabItem value="keep" label="a tab">
        indented prose with {keep.name} and <Link to="keep" title='a hint'>a link</Link>
        that goes on

        - an item

        ```js
        keep
        ```
    </TabItem>
    <TabItem value="keep" label={"a string"}>brief</TabItem>
</Tabs>

<CodeBlock language="keep">
  keep keep

  {`keep`}
</CodeBlock>

<details>
  <summary>a summary</summary>
  more *text* with <img src="keep.png" alt="a picture" style={{keep: 1}} /> in it
</details>

:::tip[a *title*]{.keep}
a tip
:::

::::warning an older title

:::note
nested
:::

::::
"""
MKDOCS = r"""# the page

[TOC]

## tabs & boxes

### with an id { #keep data-toc-label="a label" }

!!! note "a title with a [link](keep.md)"
    a body
    that goes on
outside

???+ tip inline end

    === "a tab"

        1.  an item

            !!! danger ""

                deep inside

            ```
            keep
            ```

    === "another"
        text

                keep indented

press ++ctrl+keep++ for :material-keep:{ .keep } a [button](keep.md){ .keep title="a hint" },
==marked== or **bold**{: .keep } text with \(keep_i\) and [a class][keep.Class]
{: .keep }

--8<-- "keep.md"

--8<--
keep.md
--8<--

a term
:   its meaning

    and more
:   another[^keep]

\[
keep
\]

name | meaning
--- | ---
`keep|keep` | either

<div class="keep" markdown>
some *markdown* inside
</div>

/// details | a summary
hidden text
///

  [^keep]:
    a footnote

*[KEEP]: an abbreviation
"""
HUGO = r"""+++
title = 'a title'
slug = "keep"
notes = '''
summary = "keep"
'''
description = "with \"quotes\""
[params]
title = "keep"
+++
## the rules

read [the rules]({{< ref "keep.md" >}}) and [more][keep] with {{< icon "keep" >}} or
{{< tooltip id="keep" text="a term" >}}
in a {{< color "keep" >}}wrapped{{< /color >}} line

{{< tabs >}}
    {{< tab name="first" >}}one line{{< /tab >}}
    {{< tab "second" >}}
      indented *prose*
    {{< /tab >}}
{{< /tabs >}}

{{% details title="a title"
    class="keep" %}}
- an item
{{% /details %}}

{{< highlight keep >}}
keep keep

# keep
{{< /highlight >}}

{{< figure src="keep.png" caption="a caption" >}}

<p>html with {{< icon "keep" >}} in it</p>

[keep]: {{< ref "keep.md" >}}
"""
JEKYLL = r"""{% if keep %}
hello {{ keep | append: "keep" }}, see [the post]({% link keep.md %}) or [home]({{ keep }}/keep)
{: .keep}
{% else %}
good {% if keep %}night{% else %}day{% endif %} to you
{% endif %}

{% highlight keep %}
keep *keep*

keep
{% endhighlight %}

{% comment %}keep{% endcomment %}

{% include keep.html keep="keep" caption="a caption" %}

<ul>
{% for keep in keep %}
  <li><a href="{{ keep }}">read {{ keep }} here</a></li>
{% endfor %}
</ul>
"""
MYST = r"""# the page

(keep)=
## labelled

## linked

see [above](#linked), {ref}`the label <keep>`, {math}`keep`, {{ keep }} and [a span]{.keep}
% keep

````{admonition} a *title*
:class: keep
a body

```{code-block} keep
:name: keep

keep
```
````

:::{figure} keep.png
---
width: keep
---
a caption
:::

- an item

  ```{note} it starts here
  ```

```{list-table} a table
* - a cell
  - another
```

:keep: a field
:keep keep: another

$$ keep $$ (keep)

\begin{align}
keep
\end{align}
"""
PAGES = {
    "github.md": GITHUB,
    "docusaurus.mdx": MDX,
    "mkdocs.md": MKDOCS,
    "hugo.md": HUGO,
    "jekyll.md": JEKYLL,
    "myst.md": MYST,
}
# The other words in lower case, beside the names of tags, attributes and keys.
SYNTAX_WORDS = """admonition align begin block code collapsed color comment const ctrl danger
description details else end endcomment endfor endhighlight endif export fenced
figure for from gt highlight html icon if import in include indented inline js
keep link list lt markdown math md name note notes org params png ref return sh
short slug summary svg tab table tabs text tip title tooltip warning"""
